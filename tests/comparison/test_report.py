import json
import os
import re
import shutil
import sys

import pytest
from markdown_it import MarkdownIt
from selenium import webdriver
from selenium.webdriver.common.by import By

from knowfuse import Comparison, ComparisonConfig
from tests.samples import ATTRIBUTES
from tests.tasks.rows import REVIEWS

MARKUP = "<img src=x onerror=alert(1)> **a** | [b](c) $d$ _e_"


@pytest.fixture(scope="module")
def folder(tiny_bert, tmp_path_factory):
    folder = tmp_path_factory.mktemp("compared")
    settings = {"model_name_or_path": tiny_bert, "knowledge": ATTRIBUTES, "train_file": REVIEWS, "disable_tqdm": True}
    steps = {"infuse": {"max_steps": 1}, "finetune": {"max_steps": 2}}
    config = ComparisonConfig(str(folder), "long_answer", ["shuffled"], seeds=[1, 2], infuse_once=True)
    Comparison(config, settings | steps, variants={MARKUP: {}, "shorter": {"max_length": 9}}).run()
    return folder


@pytest.fixture(scope="module")
def browser():
    program, driver = shutil.which("chromium") or shutil.which("google-chrome"), shutil.which("chromedriver")
    if not (program and driver):
        (pytest.fail if os.environ.get("KNOWFUSE_NEEDS_BROWSER") else pytest.skip)("needs Chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    quiet = ["disable-background-networking", "disable-component-update", "disable-sync", "no-first-run"]
    as_root = ["no-sandbox"] if sys.platform == "linux" and os.geteuid() == 0 else []
    for flag in ["headless", "disable-gpu", "disable-quic", "disable-dev-shm-usage", *quiet, *as_root]:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened


@pytest.mark.parametrize("width", [1200, 500])
def test_the_page_alone_shows_the_verdict_the_figures_and_the_plots_in_a_browser(folder, browser, tmp_path, width):
    results = json.loads((folder / "comparison.json").read_bytes())
    browser.set_window_size(width, 900)
    browser.get(shutil.copy(folder / "report.html", tmp_path / "alone.html").as_uri())
    verdict = browser.find_element(By.CLASS_NAME, "verdict")
    assert verdict.text == f"{results['verdict'].capitalize()}\n{results['explanation']}"
    assert [each.text for each in browser.find_elements(By.TAG_NAME, "h2")][:2] == [MARKUP, "shorter"]
    cells = [each.text for each in browser.find_elements(By.TAG_NAME, "table")[1].find_elements(By.TAG_NAME, "td")]
    assert cells[::4] == ["backbone", "infused", "shuffled"]
    assert cells[1::4] == [f"{100 * arm['test']['mean']:.1f}" for arm in results["setups"][0]["arms"]]
    assert [each.get_property("naturalWidth") > 500 for each in browser.find_elements(By.TAG_NAME, "img")] == [True] * 3
    assert browser.execute_script("return document.documentElement.scrollWidth <= window.innerWidth")
    assert browser.get_log("browser") == []


@pytest.mark.parametrize("name", ["report.html", "report.md"])
def test_after_one_infusion_the_report_is_about_the_checkpoint(folder, name):
    text = (folder / name).read_text(encoding="utf-8").partition("</style>")
    assert "Is this checkpoint better than its backbone?" in text[0]
    assert not re.search("knowledge help|helped|hurt", text[2] or text[0])


def test_in_markdown_the_users_text_stays_text_and_each_plot_is_there(folder):
    blocks = MarkdownIt("commonmark").enable("table").parse((folder / "report.md").read_text(encoding="utf-8"))
    parts = [part for block in blocks for part in block.children or ()]
    assert sum(part.type == "text" and part.content == MARKUP for part in parts) == 2
    assert {part.type for part in parts} == {"text", "strong_open", "strong_close", "image"}
    assert [(folder / part.attrs["src"]).is_file() for part in parts if part.type == "image"] == [True] * 3
