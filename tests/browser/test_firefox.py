"""One journey runs in the system's Firefox. Selenium drives it, since Playwright cannot."""

import shutil

import pytest
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

pytestmark = pytest.mark.slow
# Panel puts each part of a page in a shadow root, into which no selector reaches.
FIND = """
const [selector, start] = arguments
const within = root => [...root.querySelectorAll("*")].flatMap(
    each => [each, ...(each.shadowRoot ? within(each.shadowRoot) : [])])
return within(document).filter(
    each => each.matches(selector) && each.checkVisibility() && each.textContent.startsWith(start))
"""
STORED = "return Object.values(sessionStorage)"


class Firefox:
    """One tab of Firefox, and the things that a user does in it."""

    def __init__(self, driver):
        self.driver = driver

    def until(self, condition):
        wait = WebDriverWait(self.driver, 90, ignored_exceptions=[StaleElementReferenceException])
        return wait.until(lambda _: condition())

    def all(self, selector, start=""):
        return self.driver.execute_script(FIND, selector, start)

    def find(self, selector, start=""):
        return self.until(lambda: self.all(selector, start))[0]

    def expect(self, selector, texts):
        self.until(lambda: [each.text for each in self.all(selector)] == texts)

    def click(self, selector, start=""):
        ActionChains(self.driver).click(self.find(selector, start)).perform()

    def type_over(self, box, text):
        actions = ActionChains(self.driver).click(box).key_down(Keys.CONTROL).send_keys("a")
        actions.key_up(Keys.CONTROL).send_keys(text).perform()

    def control(self, label, part="input"):
        return self.find(".MuiFormControl-root", label).find_element("css selector", part)


@pytest.fixture
def firefox(lacking):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    geckodriver = shutil.which("geckodriver")
    if program is None or geckodriver is None:
        lacking("There is no firefox or no geckodriver on PATH.")
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("-headless")
    with webdriver.Firefox(options, webdriver.FirefoxService(geckodriver)) as driver:
        driver.set_window_size(1440, 1000)
        yield Firefox(driver)


def cells(column):
    return f'.tabulator-cell[tabulator-field="{column}"]'


def test_a_rule_is_found_pinned_and_noted_in_firefox(firefox, slow_demo_url, demo):
    analysis, note = demo.motif_rules, "a & b (next!)"
    firefox.driver.get(slow_demo_url)
    firefox.expect(".funnel", [analysis.funnel])
    drag = ActionChains(firefox.driver, duration=150)
    drag.click_and_hold(firefox.control("Confidence", ".MuiSlider-thumb"))
    for _ in range(8):
        drag.move_by_offset(5, 0)
    drag.release().perform()
    analysis.min_confidence = float(firefox.control("Confidence").get_property("value"))
    assert analysis.min_confidence > 0.1
    firefox.expect(".funnel", [analysis.funnel])

    firefox.type_over(firefox.find("input[type=search]"), "elm")
    firefox.until(lambda: not firefox.all(cells("rule"), "alder"))
    firefox.click(cells("rule"), "elm -> gut")
    rule_box = firefox.find("textarea[placeholder]")
    firefox.until(lambda: rule_box.get_property("value") == "elm -> gut")
    firefox.type_over(rule_box, "alder -> neuron")
    firefox.click("button:not([role=tab])", "Pin")
    firefox.click("[role=tab]", "Pinned rules")
    firefox.type_over(firefox.control("Note on alder"), note + Keys.ENTER)
    firefox.expect(cells("note"), [note])

    firefox.until(lambda: note in "".join(firefox.driver.execute_script(STORED)))
    firefox.driver.refresh()
    firefox.expect(cells("note"), [note])
    assert f"min_confidence={analysis.min_confidence:g}" in firefox.driver.current_url
