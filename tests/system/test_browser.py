"""The pages, used in headless Chromium and Firefox."""

import json
import os
import subprocess
import sys
from base64 import b64decode
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.common.print_page_options import PrintOptions
from selenium.webdriver.support.expected_conditions import alert_is_present
from selenium.webdriver.support.ui import WebDriverWait

from ssfcm.config.figures import FigureStyle
from ssfcm.io.names import made_unique
from ssfcm.report.study_page import write_study_report
from tests.analysis.cohort import as_table, read_csv, ssfcm
from tests.report.test_figures import many_classes
from tests.system.tools import required
from tests.workflow.project import ROOT

pytestmark = pytest.mark.slow

MARKUP = '<img src=x onerror=alert(1)></script><b>"P7'
QUIET = ["--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking", "--disable-quic"]
QUIET += ["--disable-component-update", "--disable-sync"]
CLASSES = np.array(["a", "<i>b</i>", "=c"])


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home") / "Downloads"
    folder.mkdir()
    return folder


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request, downloads):
    if request.param == "chromium":
        options = webdriver.ChromeOptions()
        options.binary_location = required("chromium")
        for argument in QUIET + (["--no-sandbox"] if os.geteuid() == 0 else []):
            options.add_argument(argument)
        options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
        driver = webdriver.Chrome(options, webdriver.ChromeService(required("chromedriver")))
    else:
        options = webdriver.FirefoxOptions()
        options.binary_location = required("firefox-esr")
        options.add_argument("--headless")
        preferences = {"browser.download.folderList": 2, "browser.download.dir": str(downloads)}
        for name, value in (preferences | {"network.dns.disabled": True}).items():
            options.set_preference(name, value)
        driver = webdriver.Firefox(options, webdriver.FirefoxService(required("geckodriver")))
    with driver:
        driver.set_window_size(1280, 1000)
        yield driver


def write_cohort(folder, n_rows):
    """Row S1 has a wrong label, and the last row is dropped."""
    rng, truth = np.random.default_rng(0), np.arange(n_rows) % 3
    X = 7 * np.eye(3, 8)[truth] + rng.normal(size=(n_rows, 8))
    X[-1] = np.nan
    labels = np.where(np.arange(n_rows) < 30, CLASSES[truth], "")
    labels[1] = "a"
    ids = [MARKUP, *(f"S{row}" for row in range(1, n_rows))]
    about = {"dose": rng.choice([0.5, 0.07, 0.25, 0.125], n_rows), "gene": [f"GAL{row}x" for row in range(n_rows)]}
    as_table(X, ids, label=labels, **about)[::-1].to_csv(folder / "t.csv", index=False)
    cluster(folder, "--label-column", "label", "--annotation-columns", "dose,gene", "--check-rows", 0)
    return folder


def cluster(folder, *options):
    ssfcm("cluster", folder / "t.csv", *options, "--out", folder / "out", "--figure-format", "png", "--resamples", 2)


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    return write_cohort(tmp_path_factory.mktemp("cohort"), 90)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    return write_cohort(tmp_path_factory.mktemp("large"), 100_000)


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("crowded")
    many_classes(40)[0].to_csv(folder / "t.csv", index=False)
    outcome = ("--survival-time", "months", "--survival-event", "dead")
    cluster(folder, "--label-column", "label", "--method", "ssfcm", "--clusters", 40, "--folds", 2, *outcome)
    return folder


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder, findings = tmp_path_factory.mktemp("study"), ROOT / "tests/compatibility/0.2/results/trial/findings.npz"
    write_study_report(findings, ROOT / "data/published", folder / "out", FigureStyle(formats=["png"]))
    return folder


def visit(browser, folder):
    browser.get((folder / "out/report.html").as_uri())
    WebDriverWait(browser, 60).until(lambda _: not browser.find_elements(By.CSS_SELECTOR, "#search:disabled"))


def unfold(browser):
    browser.execute_script("for (const details of document.querySelectorAll('details')) details.open = true")


def texts(browser, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map((each) => each.textContent)"
    return browser.execute_script(script, selector)


def in_view(browser, xpath):
    element = browser.find_element(By.XPATH, xpath)
    browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
    return element


def press(browser, words):
    in_view(browser, f"//button[starts-with(., '{words}')]").click()


def search(browser, query):
    box = in_view(browser, "//input[@id='search']")
    box.clear()
    box.send_keys(query)
    return " ".join(texts(browser, "#matches .card"))


def reply(browser, agrees=True):
    """Answer the page's question, and return it."""
    question = WebDriverWait(browser, 5).until(alert_is_present())
    text = question.text
    question.accept() if agrees else question.dismiss()
    return text


def give(browser, label):
    browser.find_element(By.ID, "label").clear()
    browser.find_element(By.ID, "label").send_keys(label, Keys.ENTER)


def save_and_run(browser, downloads, folder):
    """Paste the page's command into a shell."""
    browser.find_element(By.CSS_SELECTOR, "#labelling [data-save]").click()
    saved = downloads / texts(browser, "#saved-name")[0]
    WebDriverWait(browser, 20).until(lambda _: saved.exists() and saved.stat().st_size)
    command = browser.find_element(By.ID, "command").text
    variables = {"HOME": str(downloads.parent), "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-c", command], cwd=folder, env=os.environ | variables, capture_output=True)
    assert done.returncode == 0, done.stderr
    visit(browser, folder)


def given_labels(folder):
    table = pd.read_csv(folder / "out/memberships.csv", dtype=str, keep_default_na=False)
    return dict(zip(made_unique(table.id.tolist()), table.given_label.str.removeprefix("'"), strict=True))


def write_pairs(folder, *options):
    """Each id names two rows, of different classes. Returns the class of each row."""
    truth, classes = np.arange(120) % 3, np.array(["+/+", "+/-", "-/-"])
    X = 7 * np.eye(3, 8)[truth] + np.random.default_rng(0).normal(size=(120, 8))
    ids, labels = [f"mouse {row // 2}" for row in range(120)], np.where(np.arange(120) < 30, classes[truth], "")
    as_table(X, ids, genotype=labels).to_csv(folder / "t.csv", index=False)
    cluster(folder, "--id-column", "id", "--label-column", "genotype", "--folds", 0, *options)
    return dict(zip(made_unique(ids), classes[truth].tolist(), strict=True))


def test_rows_checked_in_the_page_measure_the_error(browser, downloads, tmp_path):
    folder = tmp_path / "Ann's mice"
    folder.mkdir()
    truth = write_pairs(folder)
    before, drawn = given_labels(folder), read_csv(folder / "out/check_next.csv").id.tolist()
    visit(browser, folder)
    assert "hidden until" in search(browser, drawn[0]) and truth[drawn[0]] not in texts(browser, "#matches")[0]
    assert not texts(browser, "#listing-rows td") and len(texts(browser, "#map > circle")) == 100

    browser.find_element(By.CSS_SELECTOR, ".next a").click()
    answers = {name: truth[name] for name in drawn} | {drawn[3]: "other"}
    answers[drawn[5]] = "+/+" if truth[drawn[5]] != "+/+" else "-/-"
    ActionChains(browser).send_keys("1su").perform()
    assert texts(browser, "#check-id") == [drawn[1]]
    ActionChains(browser).send_keys("u").perform()
    for place, (name, answer) in enumerate(answers.items()):
        assert texts(browser, "#check-id") == [name] and texts(browser, "#check-evidence svg")
        button = in_view(browser, f"//*[@id='check-choices']/button[@value='{answer}']")
        if place < 10:
            ActionChains(browser).send_keys(button.get_attribute("aria-keyshortcuts")).perform()
        else:
            button.click()
        if place == 12:
            visit(browser, folder)
    assert texts(browser, "#check-status") == ["20 of 20 answered"] and len(texts(browser, "#map > circle")) == 120
    assert f"call{truth[drawn[0]]}" in search(browser, drawn[0])

    save_and_run(browser, downloads, folder)
    summary = json.loads((folder / "out/summary.json").read_text())
    assert (summary["n_checked"], summary["check"]["n_wrong"]) == (20, 2)
    assert f"measured error of {summary['measured_error']:.0%}" in texts(browser, ".support")[0]
    assert given_labels(folder) == before | answers | {drawn[3]: ""}

    name = texts(browser, "#check-id")[0]
    in_view(browser, f"//*[@id='check-choices']/button[@value='{truth[name]}']").click()
    save_and_run(browser, downloads, folder)
    assert json.loads((folder / "out/summary.json").read_text())["n_checked"] == 21


def test_only_what_the_user_changed_is_changed(browser, downloads, tmp_path):
    write_pairs(tmp_path)
    before = given_labels(tmp_path)
    visit(browser, tmp_path)
    search(browser, "mouse")
    press(browser, "Pick these")
    give(browser, "+/=")
    assert "new class" in reply(browser, agrees=False) and texts(browser, "#changed") == ["0 changes"]
    give(browser, "+/+")
    question = reply(browser)
    assert "90 rows" in question and "20 labels" in question  # and none of the rows that are to be checked
    browser.find_element(By.ID, "undo").click()
    search(browser, "mouse 0 (2)")
    press(browser, "Pick it")
    give(browser, "-/-")
    search(browser, "mouse 1 (1)")
    press(browser, "Pick it")
    press(browser, "Remove their labels")
    visit(browser, tmp_path)
    assert texts(browser, "#changed") == ["2 changes, not saved"]
    save_and_run(browser, downloads, tmp_path)
    assert given_labels(tmp_path) == before | {"mouse 0 (2)": "-/-", "mouse 1 (1)": ""}


def test_a_click_on_an_id_changes_only_the_card(browser, cohort):
    visit(browser, cohort)
    unfold(browser)
    before = texts(browser, "main td")
    in_view(browser, "//*[@id='listing-doubtful_labels']//button[.='S1']").click()
    assert texts(browser, "#matches h3") == ["S1"] and texts(browser, "main td") == before
    assert browser.switch_to.active_element.get_attribute("id") == "matches"
    press(browser, "Back to the table")
    assert browser.switch_to.active_element.text == "S1"


def test_columns_of_numbers_sort_by_value(browser, cohort):
    visit(browser, cohort)
    unfold(browser)
    for name in ("typicality", "dose"):
        cells = f"#listing-rows td:nth-child({texts(browser, '#listing-rows th').index(name) + 1})"
        heading = in_view(browser, f"//*[@id='listing-rows']//button[.='{name}']")
        heading.click()
        lowest = [float(text) for text in texts(browser, cells)]
        heading.click()
        highest = [float(text) for text in texts(browser, cells)]
        assert lowest == sorted(lowest) and highest == sorted(highest, reverse=True) and max(lowest) < min(highest)
    heading.click()
    in_view(browser, "//*[@id='listing-rows']//button[.='Show more']").click()
    assert list(dict.fromkeys(texts(browser, cells))) == ["0.07", "0.125", "0.25", "0.5"]


def test_a_search_gives_all_that_is_known_of_a_row(browser, cohort):
    visit(browser, cohort)
    assert "Its label, a, is in doubt: the measurements point to <i>b</i>" in search(browser, "s1")
    assert texts(browser, "#listing-rows td:first-child")[:2] == ["S1", "S19"]
    assert "This row was dropped: more than half" in search(browser, "S89")
    assert search(browser, "gal89x").startswith("S89This row was dropped: more than half")
    assert "higher in<i>b</i>" in search(browser, "f1")
    assert MARKUP in search(browser, MARKUP.lower())
    assert search(browser, "gal40x").startswith("S40") and "S40 (GAL40x)" in texts(browser, "#map text")
    ring = in_view(browser, "//*[@id='map']//*[@class='ring']")
    for offset in (-7, 0, 7):  # some of which are nearer to a neighbour
        ActionChains(browser, duration=0).move_to_element_with_offset(ring, offset, offset).perform()
        assert texts(browser, "#tip")[0].startswith("S40 (GAL40x)\n<i>b</i>, membership")
    assert search(browser, "zebra") == "" and texts(browser, "#matches") == ["Nothing matches."]
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0


def test_a_hundred_thousand_rows_make_a_small_page_that_finds_each(browser, large):
    assert (large / "out/report.html").stat().st_size < 10e6
    visit(browser, large)
    assert search(browser, "S99998").startswith("S99998")


def test_labels_given_in_the_page_guide_the_next_round(browser, downloads, tmp_path):
    visit(browser, write_cohort(tmp_path, 90))
    before = read_csv(tmp_path / "out/memberships.csv").set_index("id")

    points = pd.read_csv(tmp_path / "out/figures/map.csv")
    left = set(points.id[points.learned_pc1 < points.learned_pc1.agg(["min", "max"]).mean()])
    svg = in_view(browser, "//*[@id='map']")
    x, y = svg.size["width"] // 2 - 3, svg.size["height"] // 2 - 3
    lasso = ActionChains(browser, duration=0).move_to_element_with_offset(svg, -x, -y).click_and_hold()
    for corner in ((8, -y), (8, y), (-x, y)):  # the axis's title moves the middle of the points to the right
        lasso.move_to_element_with_offset(svg, *corner)
    lasso.release().perform()
    give(browser, "left")
    assert "new class" in reply(browser) and f"{len(left)} rows" in reply(browser)
    search(browser, "S1")
    press(browser, "Pick it")
    give(browser, "corrected, at last")
    reply(browser)
    browser.find_element(By.CSS_SELECTOR, "#labelling [data-save]").click()
    saved = downloads / texts(browser, "#saved-name")[0]
    WebDriverWait(browser, 20).until(lambda _: saved.exists() and saved.stat().st_size)

    cluster(tmp_path, "--label-column", "label", "--labels", saved, "--check-rows", 0, "--annotation-columns", "dose")
    after = read_csv(tmp_path / "out/memberships.csv").set_index("id")
    expected = before.given_label.mask(before.index.isin(left), "left")
    assert after.given_label.to_dict() == expected.to_dict() | {"S1": "corrected, at last"}
    assert 20 < len(left) < 70 and "'=c" in set(before.given_label)
    visit(browser, tmp_path)
    moved = read_csv(tmp_path / "out/moved.csv")
    assert texts(browser, "#listing-moved td:first-child")[:20] == list(moved.id[:20])
    assert "Its call changed from a to corrected, at last" in search(browser, "S1")


def test_forty_clusters_each_have_a_name_and_a_colour(browser, crowded):
    visit(browser, crowded)
    script = "return [...document.querySelectorAll(arguments[0])].map((each) => getComputedStyle(each)[arguments[1]])"
    swatches = browser.execute_script(script, "#sizes .swatch", "backgroundColor")
    assert len(set(swatches)) == 40 and browser.execute_script(script, ".cards .card", "borderTopColor") == swatches
    assert set(browser.execute_script(script, "#map circle", "fill")) - {"rgb(200, 200, 200)"} == set(swatches)
    assert texts(browser, ".cards h3") == texts(browser, "#sizes a > :first-child") == many_classes(40)[1]


@pytest.mark.parametrize("page", ["crowded", "study"])
def test_print_loses_no_column(browser, page, request, tmp_path):
    visit(browser, request.getfixturevalue(page))
    options = PrintOptions()
    options.page_width, options.page_height, options.shrink_to_fit = 21, 29.7, False
    if browser.name == "firefox":
        pdf = browser.print_page(options)
    else:  # there print_page gives up after ten seconds
        pdf = browser.execute_cdp_cmd("Page.printToPDF", {"preferCSSPageSize": True})["data"]
    (tmp_path / "page.pdf").write_bytes(b64decode(pdf))
    command = [required("pdftotext"), "-raw", tmp_path / "page.pdf", "-"]
    printed = Counter(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())
    cells = Counter(word for cell in texts(browser, "td.number:not(.corrected)") for word in cell.split())
    assert cells.total() > 150 and not cells - printed
    assert texts(browser, "details:not([open])") and not texts(browser, "table.part")


@pytest.mark.parametrize("page", ["crowded", "study"])
def test_a_phone_gets_readable_figures_and_a_page_that_scrolls_only_down(browser, page, request):
    frame = request.getfixturevalue(page) / "phone.html"  # a window cannot be made so narrow
    frame.write_text('<iframe src="out/report.html" style="width: 390px; height: 800px; border: 0"></iframe>')
    browser.get(frame.as_uri())
    browser.switch_to.frame(0)
    WebDriverWait(browser, 60).until(lambda _: not browser.find_elements(By.CSS_SELECTOR, "#search:disabled"))
    unfold(browser)
    assert browser.execute_script("return document.documentElement.scrollWidth") <= 390
    scales = browser.execute_script("return [...document.images].map((image) => image.width / image.naturalWidth)")
    WebDriverWait(browser, 5).until(lambda _: texts(browser, ".scroll.wide table"))
    assert min(scales) * FigureStyle().resolution * 10 / 72 >= 10  # pixels, of 10-point text
    assert all(svg.value_of_css_property("touch-action") == "auto" for svg in browser.find_elements(By.ID, "map"))
