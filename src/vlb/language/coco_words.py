"""What people call COCO's 80 objects."""


def _table(text: str) -> dict[str, tuple[str, ...]]:
    rows = (line.split(":") for line in text.strip().replace(",\n", ",").splitlines())
    return {key.strip(): tuple(word.strip() for word in values.split(",")) for key, values in rows}


SUPERCATEGORIES = _table("""
person: person
vehicle: bicycle, car, motorcycle, airplane, bus, train, truck, boat
outdoor: traffic light, fire hydrant, stop sign, parking meter, bench
animal: bird, cat, dog, horse, sheep, cow, elephant, bear, zebra, giraffe
accessory: backpack, umbrella, handbag, tie, suitcase
sports: frisbee, skis, snowboard, sports ball, kite, baseball bat, baseball glove, skateboard,
  surfboard, tennis racket
kitchen: bottle, wine glass, cup, fork, knife, spoon, bowl
food: banana, apple, sandwich, orange, broccoli, carrot, hot dog, pizza, donut, cake
furniture: chair, couch, potted plant, bed, dining table, toilet
electronic: tv, laptop, mouse, remote, keyboard, cell phone
appliance: microwave, oven, toaster, sink, refrigerator
indoor: book, clock, vase, scissors, teddy bear, hair drier, toothbrush
""")

# Names that mean the same thing in every picture, and so may replace the label.
SYNONYMS = _table("""
person: human being, human
bicycle: pedal bike
car: automobile, motorcar
motorcycle: motorbike
airplane: aeroplane
traffic light: traffic signal, stoplight
fire hydrant: hydrant, fireplug
backpack: rucksack, knapsack
tie: necktie
frisbee: flying disc
baseball glove: baseball mitt
tennis racket: tennis racquet
wine glass: wineglass
hot dog: hotdog
donut: doughnut
couch: sofa, settee
potted plant: plant in a pot
tv: television, television set
laptop: laptop computer, notebook computer
mouse: computer mouse
remote: remote control
keyboard: computer keyboard
cell phone: mobile phone, cellphone
microwave: microwave oven
refrigerator: fridge
hair drier: hair dryer, blow dryer
""")

# Words after which the object may well be in the picture. One word can point to several.
POINTERS = _table("""
person: man, woman, boy, girl, child, kid, baby, toddler, lady, guy, gentleman, adult, teenager,
  teen, persons, someone, somebody, player, batter, catcher, umpire, skier, snowboarder, surfer,
  skateboarder, skater, rider, biker, cyclist, motorcyclist, pedestrian, passenger, driver, chef,
  officer, policeman, soldier, worker, student, tourist, spectator, crowd, family, mother, father,
  bride, groom, friend, male, female, astronaut, actor, actress, hand, team
bicycle: bike, cyclist, bicyclist
car: taxi, cab, van, minivan, suv, jeep, sedan, limousine, traffic
motorcycle: bike, moped, scooter, motor cycle, motorcyclist, biker
airplane: plane, jet, jetliner, airliner, aircraft, biplane, air plane
bus: busses, minibus, trolley, double decker
train: locomotive, tram, subway, trolley, streetcar
truck: pickup, lorry, firetruck, fire engine, van, semi
boat: ship, sailboat, canoe, kayak, yacht, ferry, raft, motorboat, barge
traffic light: stop light, street light, signal
stop sign: street sign, road sign
parking meter: meter
bench: pew
bird: duck, goose, seagull, gull, pigeon, parrot, owl, swan, hawk, eagle, chicken, rooster,
  hen, ostrich, pelican, heron, sparrow, crow, penguin, flamingo, peacock, hummingbird
cat: kitten, kitty, tabby
dog: puppy, pup, terrier, bulldog, poodle, retriever, labrador, pug, beagle, husky, collie
horse: pony, foal, stallion, mare, horseback
sheep: lamb, ram, ewe, goat
cow: cattle, bull, calf, ox, steer
bear: panda, grizzly, cub
backpack: back pack, bag
umbrella: parasol
handbag: purse, bag, hand bag
tie: bowtie, bow tie, neck tie
suitcase: luggage, baggage, briefcase, bag, suit case
frisbee: disc, frisbe
skis: ski, skier, skiing
snowboard: snow board, snowboarder, snowboarding, board
sports ball: ball, football, baseball, basketball, volleyball, softball, soccer
kite: parasail
baseball bat: bat, batter
baseball glove: glove, mitt, catcher
skateboard: skate board, skateboarder, skateboarding, board
surfboard: surf board, surfer, surfing, board
tennis racket: racket, racquet, tennis
bottle: jar
wine glass: glass, goblet, wine
cup: mug, teacup, glass, coffee
fork: silverware, cutlery
knife: silverware, cutlery
spoon: silverware, cutlery, teaspoon, ladle
bowl: dish
sandwich: burger, hamburger, cheeseburger, sub
orange: tangerine, clementine
hot dog: sausage, frankfurter
donut: pastry
cake: cupcake, cheesecake, pastry, dessert
chair: stool, seat, armchair, recliner, highchair
couch: loveseat, love seat, futon
potted plant: plant, houseplant, flower
bed: mattress, crib, bunk
dining table: table, desk
toilet: urinal, commode
tv: monitor, screen, computer
laptop: computer, macbook, lap top, notebook
remote: controller, wiimote, wii
keyboard: key board, computer
cell phone: phone, smartphone, iphone, telephone
oven: stove, stovetop
sink: basin, washbasin
refrigerator: freezer
book: novel, textbook, magazine, bookshelf, bookcase
vase: urn
scissors: scissor, shears
teddy bear: teddy, teddybear, stuffed animal, stuffed bear, stuffed toy
hair drier: hairdryer, dryer
toothbrush: tooth brush
""")

# Words for whole kinds of object.
KINDS = {
    kind: SUPERCATEGORIES[kind] for kind in ("vehicle", "animal", "food", "furniture", "appliance")
} | _table("""
pet: cat, dog, bird
creature: person, bird, cat, dog, horse, sheep, cow, elephant, bear, zebra, giraffe
fruit: banana, apple, orange
vegetable: broccoli, carrot
meal: banana, apple, sandwich, orange, broccoli, carrot, hot dog, pizza, donut, cake, bowl
drink: bottle, wine glass, cup
utensil: fork, knife, spoon
sign: stop sign
toy: teddy bear, kite, frisbee, sports ball
device: tv, laptop, mouse, remote, keyboard, cell phone
electronics: tv, laptop, mouse, remote, keyboard, cell phone
""")

# Objects that pass for one another, or come with one another.
LOOK_ALIKES = tuple(
    frozenset(labels)
    for labels in _table("""
road: car, truck, bus
rail: bus, train
cycles: bicycle, motorcycle
bags: backpack, handbag, suitcase
boards: skis, snowboard, skateboard, surfboard
drinking: cup, wine glass, bowl, saucer
vessels: bottle, vase, cup
plants: vase, potted plant
cutlery: fork, knife, spoon
blades: knife, scissors
seats: chair, couch, bench
soft: couch, bed
screens: tv, laptop
typing: laptop, keyboard
handsets: remote, cell phone
heating: microwave, oven, toaster
bears: bear, teddy bear
herd: cow, sheep, horse
buns: sandwich, hot dog
sweets: cake, donut
round: apple, orange
space: rocket, space shuttle
""").values()
)

INDOORS, OUTDOORS = (
    frozenset(label for kind in kinds for label in SUPERCATEGORIES[kind])
    for kinds in (
        ("kitchen", "food", "furniture", "electronic", "appliance", "indoor"),
        ("vehicle", "outdoor", "sports", "animal"),
    )
)
# Things that hang or fly, and need no ground under them.
ALOFT = frozenset({"clock", "airplane", "kite", "traffic light", "stop sign", "frisbee", "rocket"})

# Things that other objects stand on, and whose outlines usually include them.
SURFACES = frozenset({"dining table", "bed", "couch", "saucer"})
