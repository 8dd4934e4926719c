"""What a browser shows of the served view and of the offline page."""

import pytest
import trimesh

import symcrab
from tests.support import pixels
from tests.support.browser import Tab, find_chromium, launch
from tests.support.models import pendulum_tables

pytestmark = pytest.mark.skipif(not find_chromium(), reason="no Chromium: install one, or set SYMCRAB_TEST_CHROMIUM")


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield launch(playwright)


def shows_the_crab(picture):
    return 0.03 < pixels.mechanism(picture).mean() < 0.3


def without_trails(picture):
    return shows_the_crab(picture) and pixels.trails(picture).sum() < 15


def with_everything(picture):
    return shows_the_crab(picture) and pixels.trails(picture).sum() > 40 and pixels.arrows(picture).sum() > 20


def middle(picture):
    return pixels.mechanism(picture).nonzero()[1].mean()


def press(control):
    control.dispatch_event("click")  # a plain click first waits out several of the slow frames


def click_along(slider, part):
    box = slider.bounding_box()
    slider.page.mouse.click(box["x"] + part * box["width"], box["y"] + box["height"] / 2)


def check_play_pause_and_scrub(tab, start, play, pause):
    """Leaves the view paused, late in the run. Both players have one slider, and a box with the time."""
    clock, slider = tab.page.locator(".mantine-NumberInput-input"), tab.page.locator(".mantine-Slider-track")
    playing = tab.until(shows_the_crab)
    tab.until(lambda picture: shows_the_crab(picture) and pixels.moved(playing, picture))

    press(pause)
    play.wait_for()
    tab.frames(3)
    stopped_at, paused = clock.input_value(), tab.picture()
    tab.frames(4)
    assert not pixels.moved(paused, tab.picture())
    assert clock.input_value() == stopped_at

    clock.fill(str(start))
    first = tab.until(without_trails)
    press(play)
    tab.until(lambda picture: shows_the_crab(picture) and pixels.moved(first, picture))

    click_along(slider, 0.8)
    play.wait_for()  # scrubbing pauses
    tab.until(lambda _: float(clock.input_value()) == pytest.approx(start + 0.8, abs=0.11))
    tab.until(lambda picture: with_everything(picture) and pixels.moved(first, picture))
    assert pixels.trails(tab.screenshot()).sum() > 40  # nothing covers the canvas


def test_the_served_view_obeys_its_controls(browser, oddly_named):
    with symcrab.view(oddly_named, port=0, block=False) as viewer, Tab(browser, viewer.url) as tab:
        page = tab.page
        check_play_pause_and_scrub(tab, 3, *(page.get_by_role("button", name=name) for name in ("Play", "Pause")))

        press(page.get_by_role("checkbox", name="Force arrows"))
        tab.until(lambda picture: not pixels.arrows(picture).any() and pixels.trails(picture).sum() > 40)
        press(page.get_by_role("checkbox", name="Foot trails"))
        followed = tab.until(without_trails)
        press(page.get_by_role("checkbox", name="Follow the body"))
        page.locator(".mantine-NumberInput-input").fill("3")
        tab.until(lambda picture: middle(picture) < middle(followed) - 10)
        press(page.get_by_role("checkbox", name="Force arrows"))
        tab.until(lambda picture: pixels.arrows(picture).sum() > 20)

        assert page.get_by_text("</script></title><i>*a*</i>$x$: &amp;").is_visible()
        assert page.locator(".tabler-icon-adjustments").count() == 1
        assert page.locator(".tabler-icon-share").count() == 0
        assert all(viewer.url.removeprefix("http") in url for url in tab.requests)
        assert tab.errors == []


def test_the_page_plays_with_the_network_off_and_asks_for_nothing(browser, oddly_named, tmp_path):
    symcrab.view(oddly_named, tmp_path / "walk.html")
    with Tab(browser, (tmp_path / "walk.html").as_uri()) as tab:
        page = tab.page
        buttons = (page.locator(f".tabler-icon-player-{name}-filled") for name in ("play", "pause"))
        check_play_pause_and_scrub(tab, 0, *buttons)

        assert page.title() == page.locator("#caption b").inner_text() == "</script></title><i>*a*</i>$x$: &amp;"
        assert "from 3 s" in page.locator("#caption").inner_text()
        assert [url for url in tab.requests if not url.startswith(("blob:", "data:"))] == [page.url]
        assert tab.errors == []  # a request that the page's policy refused would be one


def test_a_mesh_shows_in_its_colour_both_served_and_offline(browser, tmp_path):
    trimesh.creation.icosphere(radius=0.3).export(tmp_path / "ball.stl")
    tables = pendulum_tables()
    tables["bodies"]["arm"]["visuals"] = [{"shape": "mesh", "mesh": str(tmp_path / "ball.stl"), "color": [0, 0, 1, 1]}]
    run = symcrab.simulate(tables, duration=0.02)
    symcrab.view(run, tmp_path / "ball.html")
    with symcrab.view(run, port=0, block=False) as viewer:
        for url in (viewer.url, (tmp_path / "ball.html").as_uri()):
            with Tab(browser, url) as tab:
                picture = tab.until(lambda picture: pixels.arrows(picture).mean() > 0.03)  # which are blue too
                assert (pixels.mechanism(picture).any(), tab.errors) == (False, [])
