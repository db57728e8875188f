"""A scripted reviewer's hands on a review page."""

from support.browser import downloaded


def begin(page, path, reviewer):
    page.goto(path.as_uri())
    page.get_by_label("Your name").fill(reviewer)
    page.keyboard.press("Enter")


def look(page):
    """Cuts short the moment in which a new item takes no vote."""
    page.evaluate("() => new Promise(done => { refuseVotesFor(0); setTimeout(done); })")


def press(page, keys):
    for key in keys:
        look(page)
        page.keyboard.press(key)


def save(page):
    """The file's name and its bytes."""
    return downloaded(page, lambda: page.keyboard.press("="))
