"""The report in a real browser."""

import copy
import os
import shutil
from dataclasses import replace

import msgspec
import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By

from qoed_core.estimation.belief import Change
from qoed_core.exploration.policy import Goal
from qoed_core.results.estimate import read_estimate
from qoed_core.results.run_folder import write_results
from qoed_core.robots.loading import load_robot
from qoed_core.runs.explore import explore

FLAGS = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("chromium and chromedriver are not on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for flag in (*FLAGS.split(), "disable-sync", f"user-data-dir={tmp_path_factory.mktemp('browser')}"):
        options.add_argument(f"--{flag}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened


def text(browser, selector):
    return browser.find_element(By.CSS_SELECTOR, selector).text


def test_the_report_shows_the_estimate_and_needs_no_other_file(browser, run):
    estimate = read_estimate(run)
    browser.get((run / "report.html").as_uri())
    assert "unseen data better than the prior" in text(browser, "#verdict")
    assert estimate.warnings[0] in text(browser, "#warnings")
    assert "payload.mass" in text(browser, "#critical")
    name, _, value, *_ = text(browser, "#identified tbody tr").split()
    assert (name, float(value)) == ("payload.mass", pytest.approx(estimate.parameters[name].value, abs=0.005))
    assert len(browser.find_elements(By.CSS_SELECTOR, "svg.bar")) == len(estimate.parameters)
    lines = browser.find_elements(By.CSS_SELECTOR, "#predictions path")
    assert len(lines) == 3 * len(estimate.validation)
    assert all(
        line.size["width"] > 100 for line in [*lines, browser.find_element(By.CSS_SELECTOR, "#uncertainty path")]
    )
    assert not browser.find_elements(By.CSS_SELECTOR, "[src], [href], script")
    assert not browser.get_log("browser")


def test_a_closed_table_opens_and_a_narrow_window_needs_no_scrolling(browser, run):
    browser.set_window_size(500, 800)
    browser.get((run / "report.html").as_uri())
    table = browser.find_element(By.CSS_SELECTOR, "#unidentified table")
    shown = table.is_displayed()
    browser.find_element(By.CSS_SELECTOR, "#unidentified summary").click()
    assert table.is_displayed() != shown
    assert browser.execute_script("return document.documentElement.scrollWidth <= window.innerWidth")


def test_users_text_stays_text(browser, outcome, tmp_path):
    name = '</title><b id="made">R&D "arm"</b> {{ 7 * 7 }}'
    robot = copy.copy(outcome.robot)
    robot.profile = msgspec.structs.replace(robot.profile, name=name)
    write_results(replace(outcome, robot=robot, goal=None, log=replace(outcome.log, source=name)), tmp_path, {})
    browser.get((tmp_path / "report.html").as_uri())
    assert text(browser, "h1") == name
    assert f"Fitted to {name}." in text(browser, "header")
    assert not browser.find_elements(By.ID, "made")


def test_a_wheeled_robots_report_shows_its_path_its_change_and_its_time(browser, tmp_path):
    robot, goal = load_robot("jackal"), Goal(seconds=5, waypoints=((2.0, 1.0),))
    outcome = explore(robot, robot.simulator(seed=0), goal)
    change = Change(2.0, 3.0, "<left> motor", ("left_motor.torque_constant",))
    estimate = write_results(replace(outcome, belief=replace(outcome.belief, changes=(change,))), tmp_path, {})
    browser.get((tmp_path / "report.html").as_uri())
    assert "<left> motor 2.0 s 3.0 s left_motor.torque_constant" in text(browser, "#changes")
    assert browser.find_element(By.CSS_SELECTOR, "#path path").size["width"] > 50
    marks = [mark.text for mark in browser.find_elements(By.CSS_SELECTOR, "#path .mark")]
    assert marks == ["start", "waypoint 1", "<left> motor"]
    shares = [float(cell.text.rstrip("%")) for cell in browser.find_elements(By.CSS_SELECTOR, "#shares .n")]
    assert sum(shares) == pytest.approx(100, abs=5)
    assert not any("rows lack" in warning for warning in estimate.warnings)
    assert "wheel_separation_multiplier" in (tmp_path / "diff_drive_controller.yaml").read_text()
