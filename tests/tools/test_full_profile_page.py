"""The profile's page in a real browser, which can reach no network."""

import json
import shutil
from collections.abc import Iterator
from typing import Any

import pytest
from conftest import Weft
from made_up_profiles import publish

webdriver = pytest.importorskip("selenium.webdriver", reason="python3-selenium is not installed")
Keys = webdriver.Keys
pytestmark = pytest.mark.skipif(not shutil.which("chromedriver"),
                                reason="chromium-driver is not installed")

COLOURS_OF_CANVAS = """
    const canvas = document.getElementById(arguments[0]);
    const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const counts = {};
    for (let at = 0; at < data.length; at += 4) {
      const colour = data.slice(at, at + 4).join();
      counts[colour] = (counts[colour] ?? 0) + 1;
    }
    return counts;"""
COSTLIEST_CALL, DARKEST_CELL = "0,99,163,255", "35,20,80,255"


def start_browser() -> Any:
    options = webdriver.ChromeOptions()
    for word in ("--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
                 "--disable-background-networking", "--disable-component-update",
                 "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND",
                 "--remote-debugging-pipe"):
        options.add_argument(word)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    return webdriver.Chrome(service=service, options=options)


class Page:
    def __init__(self, browser: Any, weft: Weft) -> None:
        self.browser = browser
        self.weft = weft
        self.address = (weft.scratch / "p.html").as_uri()

    def open(self, story: str, ranks: int, width: int = 1200) -> None:
        assert publish(self.weft, story, ranks, "p").returncode == 0
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False})
        self.requests()
        self.browser.get(self.address)

    def requests(self) -> list[str]:
        """Since the last call."""
        events = [json.loads(entry["message"])["message"]
                  for entry in self.browser.get_log("performance")]
        return [event["params"]["request"]["url"] for event in events
                if event["method"] == "Network.requestWillBeSent"]

    def one(self, selector: str) -> Any:
        return self.browser.find_element("css selector", selector)

    def texts(self, selector: str) -> list[str]:
        return [each.text for each in self.browser.find_elements("css selector", selector)]

    def column(self, number: int) -> list[str]:
        return self.texts(f"#calls td:nth-child({number})")

    def pixels(self, canvas: str, colour: str) -> int:
        return int(self.browser.execute_script(COLOURS_OF_CANVAS, canvas).get(colour, 0))


@pytest.fixture(scope="module")
def browser() -> Iterator[Any]:
    started = start_browser()
    yield started
    started.quit()


@pytest.fixture
def page(browser: Any, weft: Weft) -> Iterator[Page]:
    """Whatever a test does, the page must log nothing and ask for nothing."""
    browser.get("about:blank")
    opened = Page(browser, weft)
    yield opened
    assert browser.get_log("browser") == []
    assert [each for each in opened.requests() if each != "data:,"] == [opened.address]


@pytest.mark.parametrize("width", [360, 1200])
@pytest.mark.parametrize("ranks", [4, 1000])
def test_it_shows_the_late_rank_and_fits_the_window(page: Page, ranks: int, width: int) -> None:
    page.open("grid", ranks, width)
    late = ranks * 3 // 4
    assert f"at solver.c:88, waiting for rank {late}" in page.texts("#findings li")[0]
    assert page.one("#time-reading").text.startswith(f"Rank {late} on node{late // 32}: computing")
    assert page.pixels("time", COSTLIEST_CALL) > 5000 and page.pixels("flows", DARKEST_CELL) > 100
    assert page.texts("#sizes td:first-child") == ["512 B to < 1 KiB", "1 MiB to < 2 MiB"]
    assert page.texts("#sizes td.number") == [f"{4 * ranks:,}"] * 2
    assert page.browser.execute_script("return document.documentElement.scrollWidth") <= width


def test_calls_sort_by_number_and_by_name_and_can_be_filtered(page: Page) -> None:
    page.open("grid", 1000)
    assert page.column(1)[0] == "MPI_Allreduce"
    page.one("#calls th:nth-child(7) button").click()
    assert page.column(7)[:3] == ["3.91 GiB", "1.95 MiB", "15.6 KiB"]
    page.one("#calls th:nth-child(7) button").send_keys(Keys.ENTER)
    assert page.column(7)[-1] == "3.91 GiB"
    assert page.texts('#calls th[aria-sort="ascending"]') == ["bytes"]
    page.one("#calls th:nth-child(1) button").click()
    assert page.column(1) == sorted(page.column(1)) and len(page.column(1)) == 6
    page.one("#call-filter").send_keys(":88")
    assert page.column(1) == ["MPI_Allreduce"]


def test_the_keyboard_reaches_any_rank_and_any_pair_of_an_all_to_all(page: Page) -> None:
    page.open("all_to_all", 1000)
    page.one("body").send_keys(Keys.TAB)
    page.browser.switch_to.active_element.send_keys(Keys.END, Keys.LEFT)
    assert page.one("#time-reading").text.startswith("Rank 998 on node31")
    assert page.one("#flow-reading").text.startswith("From ranks ")
    page.one("#flows").send_keys(Keys.ENTER, Keys.ENTER, Keys.UP, Keys.LEFT, Keys.LEFT)
    assert page.one("#flow-reading").text == "From rank 998 to rank 997: 1 message, 1.95 KiB"
    page.one("#flows").send_keys(Keys.ESCAPE)
    assert page.one("#flow-reading").text.startswith("From ranks ")


def test_rows_of_the_heat_map_are_senders(page: Page) -> None:
    page.open("troubled", 8)
    page.one("#flows").send_keys(*[Keys.UP, Keys.LEFT] * 8, Keys.RIGHT)
    assert page.one("#flow-reading").text == "From rank 0 to rank 1: 2 messages, 1 KiB"
    page.one("#flows").send_keys(Keys.DOWN, Keys.LEFT)
    assert page.one("#flow-reading").text == "From rank 1 to rank 0: nothing"


def test_a_job_of_more_ranks_than_the_map_holds_is_shown_in_blocks(page: Page) -> None:
    page.open("grid", 2500)
    page.one("#flows").send_keys(Keys.ENTER * 2, (Keys.UP + Keys.LEFT) * 32, Keys.RIGHT * 16)
    assert page.one("#flow-reading").text == "From ranks 0-2 to ranks 2451-2453: 4 messages, 4 MiB"


def test_names_from_the_program_stay_text(page: Page) -> None:
    page.open("troubled", 8)
    name = ("<!--<script>\"'&amp;<img src=x onerror=alert(1)>"
            r"\x1b[2J\x0d\x0a\xff\xc0\xaf\xc2\x9b\xe2\x80\xae" "\u00e9")
    assert page.column(2)[0] == f"{name}:88 </script><b>{name}"
    assert page.texts("#transports td")[0] == name and name in page.one("#time-reading").text
    assert page.browser.title.startswith("<!--<scrip")
    assert page.texts("img, b") == [] and len(page.texts("script")) == 2


def test_missing_ranks_and_spawned_jobs_are_shown(page: Page) -> None:
    page.open("troubled", 8)
    page.one("#time").send_keys(Keys.HOME, Keys.RIGHT)
    assert page.one("#time-reading").text == "Rank 1 left no profile."
    page.one("#job").send_keys(Keys.END)
    assert page.one("#title").text.startswith("solver: 5 ranks on 1 host")
    assert "of spawned job 5" in page.texts("#findings li")[0]


@pytest.mark.parametrize("story", ["nothing", "scattered"])
def test_a_job_without_messages_says_so(page: Page, story: str) -> None:
    page.open(story, 3)
    assert "no messages" in page.one("#flow-note").text and page.texts("#sizes td") == ["none"]


def test_the_policy_refuses_any_request(page: Page) -> None:
    page.open("grid", 4)
    assert page.browser.execute_async_script("""
        document.onsecuritypolicyviolation = (event) => arguments[0](event.effectiveDirective);
        document.addEventListener("securitypolicyviolation", document.onsecuritypolicyviolation);
        fetch("data:,x").catch(() => {});""") == "connect-src"
    assert page.browser.get_log("browser") != []
