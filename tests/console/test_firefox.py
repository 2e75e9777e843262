"""The main paths in Firefox."""

import pytest
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

from honam import Client
from honam.records.rights import SCOPES
from tests.support.browsers import FIREFOX, GECKODRIVER, LAPTOP, PHONE, firefox

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not (FIREFOX and GECKODRIVER), reason="this needs `firefox` and `geckodriver` on the PATH"),
]


class Person:
    def __init__(self, driver):
        self._driver = driver
        self._wait = WebDriverWait(driver, 60, 0.1, [StaleElementReferenceException])

    def find(self, path):
        """Once nothing is loading."""
        settled = f"/*[not(//*[@aria-busy='true'])]{path}"
        return self._wait.until(lambda driver: driver.find_element(By.XPATH, settled), f"Nothing is at {path}")

    def sees(self, text):
        self.find(f'//main[contains(., "{text}")]')

    def click(self, text):
        self.find(f'//*[self::a or self::button or self::label][normalize-space()="{text}"]').click()

    def type(self, label, text):
        field = self.find(f'//input[@id=//label[.="{label}"]/@for]')
        field.send_keys(Keys.CONTROL, "a")
        field.send_keys(text)
        return field

    def type_date(self, label, digits):
        """Selenium's own way with a date sets the value."""
        self.click(label)
        ActionChains(self._driver).send_keys(digits).perform()


def open_at_size(driver, url, size):
    """By the viewport, since Firefox's window cannot be as narrow as a phone."""
    driver.browsing_context.set_viewport(context=driver.current_window_handle, viewport=size)
    driver.get(url)
    assert driver.execute_script("return innerWidth") == size["width"]


@pytest.mark.parametrize("size", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_a_review_from_signing_in_to_a_notice(shut, stocked, applicant, size):
    key = stocked.keys.create("validator", SCOPES)
    with Client(shut.url, key) as client:
        result = client.explain("credit", [applicant | {"late_payments": 4}], ids=["a-1"]).results[0]
    with firefox() as driver:
        person = Person(driver)
        open_at_size(driver, shut.url, size)
        person.type("Key", key).send_keys(Keys.ENTER)
        for link in ("credit@1", "Every term", "debt_ratio × housing"):
            person.click(link)
        person.find("//*[@class='hm']/*[local-name()='image']")

        person.click("Try a case")
        person.type("income", "52,000")
        assert "52,000" in person.find("//input[@aria-invalid]/following-sibling::*").text
        person.type("income", "6000")
        person.type("late_payments", "4")
        person.sees("Unfavourable")

        person.click("Change")
        person.click("sex protected")
        for version in (2, 3):
            person.type("Reason to publish", "Reviewed").send_keys(Keys.ENTER)
            person.sees(f"credit@{version} would replace")
            if version == 3:
                person.sees("Masked features come back")
                person.click("I mean to do this")
            person.type("Reason to promote", "Approved").send_keys(Keys.ENTER)
            person.sees(f"is now credit@{version}")
            assert stocked.describe("credit").version == version
            if version == 2:
                driver.get(f"{shut.url}/#/model/credit@1/threshold")
                person.type("New favourable rate, in %", "70")

        person.click("Decisions")
        person.type_date("First day (UTC)", "01012020")
        person.find("//input[@type='date'][not(@aria-invalid)]")
        assert "from=2020-01-01" in driver.current_url
        person.find("//table//a").click()
        person.click("Replay")
        person.sees("It matches")
        person.click("File copy")
        driver.switch_to.frame(person.find("//iframe"))
        assert result.reasons[0].text in person.find("//li").text
        driver.switch_to.default_content()
        person.click("Verify the log")
        person.find("//button[.='Verify the log']").send_keys(Keys.ENTER)
        person.sees("The log verifies")
