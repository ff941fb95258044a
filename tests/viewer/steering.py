"""Works the pages as a person would."""


def shows(page, selector, text):
    page.locator(selector).filter(has_text=text).first.wait_for()


def start(page, task, button="#start"):
    page.select_option("#task", task)
    page.click(button)
    shows(page, "h1", task)


def choose(page, service, operation):
    page.select_option("#service", service)
    page.select_option("#operation", operation)
