"""The rules planner's words. None may name an object, a number, a colour or a direction."""

PERSONAS = {
    "researcher": "For a study of visual perception I am documenting what pictures hold.",
    "archivist": "I am writing a catalogue entry and want it to be accurate.",
    "casual user": "Hey, quick thing I was wondering about.",
    "teacher": "I am preparing a worksheet for tomorrow's lesson.",
    "journalist": "I am checking facts for an article that is due tonight.",
    "detective": "Each detail matters in this investigation.",
    "insurance assessor": "I am reviewing material that was sent in with a claim.",
    "accessibility editor": "I am writing alternative text for a website.",
    "quiz host": "Welcome back to the quiz, and here comes your challenge.",
    "painter": "I plan to use this as a reference for a sketch.",
    "moderator": "I am reviewing uploads so that they get suitable tags.",
}

EXISTENCE_PHRASINGS = (
    "Would you say that there is {subject} {where}?",
    "Does {subject} appear {where}?",
    "Is {subject} present {where}?",
    "Could you check whether there is {subject} {where}?",
    "Can {subject} be found {where}?",
    "Is it true that {subject} appears {where}?",
    "Do you find {subject} {where}?",
)

LEAD_INS = (
    "So here is what I need to know: {question}",
    "Help me with this: {question}",
    "I would like your view on the following: {question}",
    "Here is my request: {question}",
    "Take a careful look and tell me: {question}",
)

PLACE_PREPOSITIONS = ("in", "within", "anywhere in", "somewhere in")
PICTURE_WORDS = ("image", "picture")
PHOTOGRAPH_WORDS = ("photo", "photograph", "snapshot")

# Each replacement is right in every sentence in which its key can stand.
SAFE_SUBSTITUTES = {
    "best describes": ("best characterises", "best captures"),
    "best matches": ("best fits", "best suits"),
    "shown in": ("depicted in", "displayed in", "presented in"),
    "depicted in": ("shown in", "displayed in"),
    "demonstrated": ("displayed", "shown"),
    "which of the following": ("which of these",),
    "what kind of": ("what sort of", "what type of"),
    "what type of": ("what kind of", "what sort of"),
    "based on": ("going by", "judging by"),
    "according to": ("going by",),
    "relationship": ("relation",),
    "approximate": ("rough",),
    "approximately": ("roughly",),
    "appropriate": ("suitable", "fitting"),
    "identify": ("determine", "name"),
    "predict": ("forecast", "foresee"),
    "will happen": ("will occur", "will take place"),
    "funny": ("amusing", "humorous", "comical"),
    "movie": ("film",),
    "titled": ("entitled",),
    "artwork": ("work of art", "piece of art"),
    "describe": ("characterise",),
    "caption": ("description",),
    "captions": ("descriptions",),
    "accurate": ("correct", "truthful"),
    "your task is": ("your job is", "your assignment is"),
    "your job is": ("your task is", "your assignment is"),
    "your responsibility is": ("your task is", "your job is"),
    "carefully": ("closely", "attentively"),
    "provide": ("supply",),
    "exactly": ("precisely",),
}

DESCRIPTIONS = (
    "The scene includes {objects}.",
    "Among other things, the picture shows {objects}.",
    "For context, you can make out {objects} here.",
    "Part of what was captured is {objects}.",
    "It may help to know that the view takes in {objects}.",
    "A description of this setting would mention {objects}.",
    "Looking around, you will notice {objects}.",
    "As background, the surroundings feature {objects}.",
)

REMARKS = (
    "This picture was filed together with others.",
    "The file was renamed during a routine tidy-up.",
    "A copy of this image is kept as a backup.",
    "Opinions differ on whether the picture is worth printing.",
    "This picture took a moment to load.",
    "The image has been viewed on various occasions.",
    "It is unclear how often this picture has been shared.",
    "The picture was picked from a folder at random.",
)

DIGRESSIONS = (
    "Pictures like this are often compressed to save storage.",
    "Good composition is largely a matter of taste.",
    "Sorting a collection can take a whole afternoon.",
    "Displays vary in how they render fine detail.",
    "Metadata tends to get lost when files are forwarded.",
    "Printing it would call for decent ink.",
    "Archives usually keep a thumbnail as well.",
)

ASIDES = (
    "What tends to catch the eye here is the {label}.",
    "A long story could be told about the {label}.",
    "Opinions on the {label} are divided.",
)
