"""An analysis's page, used in headless Chromium."""

import json
import os

import numpy as np
import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import WebDriverWait

from tests.pipeline.cohort import as_table, ssfcm
from tests.system.tools import required

MARKUP = "<img src=x onerror=alert(1)></script><b>P7"
QUIET = ["--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking", "--disable-quic"]
QUIET += ["--disable-component-update", "--disable-sync", "--window-size=1200,1000"]


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = required("chromium")
    for argument in QUIET + (["--no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument(argument)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(required("chromedriver"))) as driver:
        yield driver


def write_report(folder, n_rows):
    rng = np.random.default_rng(0)
    truth = np.arange(n_rows) % 3
    X = 5 * np.eye(3, 8)[truth] + rng.normal(size=(n_rows, 8))
    ids = [MARKUP, *("".join(letters) + "-1" for letters in rng.choice(list("ACGT"), (n_rows - 1, 16)))]
    labels = np.where(np.arange(n_rows) < 30, np.array(["a", "<i>b</i>", "c"])[truth], "")
    as_table(X, ids, label=labels, site=rng.choice(["north", "south"], n_rows)).to_csv(folder / "t.csv", index=False)
    ssfcm("cluster", folder / "t.csv", "--label-column", "label", "--out", folder / "out", "--figure-format", "png")
    return folder / "out/report.html", ids


def column(browser, number):
    cells = browser.find_elements(By.CSS_SELECTOR, f"#listing-rows tbody td:nth-child({number})")
    return [cell.get_attribute("textContent") for cell in cells]


def requested(browser):
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    return [event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"]


@pytest.mark.parametrize("n_rows", [70, 100_000])
def test_search_hover_and_sort_work_offline(browser, tmp_path, n_rows):
    page, ids = write_report(tmp_path, n_rows)
    assert page.stat().st_size < 10e6
    requested(browser)  # those of the browser's own first page
    browser.get(page.as_uri())
    search = WebDriverWait(browser, 60).until(lambda _: browser.find_element(By.CSS_SELECTOR, "#search:enabled"))

    heading = browser.find_element(By.XPATH, "//*[@id='listing-rows']//button[.='typicality']")
    browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", heading)
    heading.click()
    lowest = [float(text) for text in column(browser, 4)]
    heading.click()
    highest = [float(text) for text in column(browser, 4)]
    assert lowest == sorted(lowest) and highest == sorted(highest, reverse=True) and max(lowest) < min(highest)

    point = browser.find_element(By.CSS_SELECTOR, "#maps .scatterlayer .trace:nth-child(1) .point")
    browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", point)
    ActionChains(browser).move_to_element(point).perform()
    hover = WebDriverWait(browser, 10).until(lambda _: browser.find_element(By.CSS_SELECTOR, ".hovertext"))
    assert "cluster <i>b</i>, membership" in hover.get_attribute("textContent")

    for wanted in (ids[-1], MARKUP):
        search.clear()
        search.send_keys(wanted.lower())
        assert column(browser, 1) == [wanted] and "rows: 1" in browser.find_element(By.ID, "matches").text
    rings = browser.find_elements(By.CSS_SELECTOR, "#maps .scatterlayer .trace:nth-child(4) .point")
    assert n_rows > 4000 or len(rings) == 2  # one on each map, unless the row is not in their sample

    assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []
    assert {url.partition(":")[0] for url in requested(browser)} <= {"file", "data", "blob"}
