"""What a person does in the console."""

from playwright.sync_api import expect

TABS = (
    *("overview", "terms", "features", "interactions", "case", "fairness", "alternatives", "compare"),
    *("own-file", "performance", "drift", "outcomes", "mask", "edit", "threshold", "wording"),
    *("promote", "rollout", "export"),
)
# One answer often leads to the next request, so the page must stay quiet for some frames.
IS_SETTLED = """() => {
  window.quietFrames = document.querySelector("[aria-busy=true]") ? 0 : (window.quietFrames ?? 0) + 1;
  return window.quietFrames > 8 && !(window.quietFrames = 0);
}"""


def settle(page):
    page.wait_for_function(IS_SETTLED)


def visit(page, server, path):
    page.goto(f"{str(server.base_url).rstrip('/')}/#/{path}")
    settle(page)
    expect(page.locator(".error")).to_have_count(0)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, *names):
    for name in names:
        page.get_by_role("link", name=name, exact=True).first.click()
        settle(page)


def field(page, label):
    return page.get_by_label(label, exact=True).and_(page.locator(":not([type=checkbox])"))


def enter(page, label, text):
    """Replaces a field's text, key by key."""
    field(page, label).click()
    page.keyboard.press("ControlOrMeta+A")
    page.keyboard.press("Backspace")
    page.keyboard.type(text)


def enter_date(page, label, day):
    """Types `2026-03-10` as an American browser asks for it, from the month at the field's left."""
    year, month, date = day.split("-")
    field(page, label).click(position={"x": 16, "y": 16})
    page.keyboard.type(month + date + year)


def attach(page, label, path):
    with page.expect_file_chooser() as dialog:
        field(page, label).click()
    dialog.value.set_files(path)


def fact(page, name):
    return page.locator("dl > div", has=page.get_by_text(name, exact=True)).locator("dd")


def choose(page, label, text):
    """Opens a list, and goes to the option that reads `text` by the arrow keys."""
    chooser = field(page, label)
    expect(chooser.locator("option").get_by_text(text, exact=True)).to_have_count(1)
    settle(page)
    steps = chooser.locator("option").all_text_contents().index(text) - chooser.evaluate("(list) => list.selectedIndex")
    chooser.click()
    for _ in range(abs(steps)):
        page.keyboard.press("ArrowDown" if steps > 0 else "ArrowUp")
    page.keyboard.press("Enter")
    expect(chooser.locator(":checked")).to_have_text(text)


def table(page, label):
    return page.get_by_role("table", name=label, exact=True)


def shows(page, text):
    expect(page.get_by_text(text).first).to_be_visible()


def has_fault(page, label, text):
    """The field is marked, and the message stands beside it."""
    expect(field(page, label)).to_have_attribute("aria-invalid", "true")
    expect(page.locator(".field", has=field(page, label)).get_by_role("alert")).to_contain_text(text)


def sign_in(page, key):
    enter(page, "Key", key)
    press(page, "Sign in")


def type_case(page, values):
    for name, value in values.items():
        if field(page, name).evaluate("element => element.tagName") == "SELECT":
            choose(page, name, value if isinstance(value, str) else str(value).lower())
        else:
            enter(page, name, str(value))
    settle(page)


def publish(page, model_id):
    settle(page)
    enter(page, "Reason to publish", "Reviewed")
    press(page, "Publish")
    expect(page.get_by_role("heading", level=1)).to_have_text(model_id)
    settle(page)


def promote(page, model_id, button="Promote"):
    enter(page, "Reason to promote", "Approved")
    press(page, button)
    shows(page, f"is now {model_id}")
    settle(page)


def hold(page, pattern):
    """Stalls matching requests. Returns the list that they wait in."""
    held = []
    page.route(pattern, lambda route: held.append(route))
    return held


def until(page, condition):
    """Playwright handles events only while it is being called."""
    for _ in range(1500):
        if condition():
            return
        page.wait_for_timeout(20)
    raise AssertionError("the condition never came true")


def downloaded(page, button):
    with page.expect_download(timeout=120_000) as download:
        press(page, button)
    download.value.save_as(download.value.suggested_filename)
    return download.value.suggested_filename
