"""The report, in one real browser."""

import re
import shutil
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from sample_project import NOW, fill, starting

from factstore import FactStore
from helpers import ASKED, Model, observe, say, teach, user
from repository import CESIUM, new_repository

pytestmark = pytest.mark.only_on("sqlite")
HOSTILE = "Avoid </script><script>alert(1)</script> <!-- and \x1b[31m in titles"


@pytest.fixture(scope="module")
def tab(chromium):
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic"]
        yield playwright.chromium.launch(executable_path=chromium, args=flags).new_page()


@pytest.fixture
def page(tab):
    """Fails the test if the page logs, throws, opens a dialog or asks for anything but itself."""
    events = []

    def record(event):
        if not getattr(event, "url", "").startswith("file:"):
            events.append(event)

    names = "console", "pageerror", "dialog", "request"
    for name in names:
        tab.on(name, record)
    tab.set_viewport_size({"width": 1200, "height": 600})
    yield tab
    for name in names:
        tab.remove_listener(name, record)
    assert events == []


@pytest.fixture(scope="module")
def shared():
    return {}


@pytest.fixture
def shop(shared, empty_file, tmp_path):
    """The address of the sample project's report. It is made once, in the first test's scratch home."""
    if not shared:
        with FactStore(shutil.copy(empty_file, tmp_path / "shop.db")) as store:
            fill(store)
            shared["url"], shared["id"] = report(store), starting(store, "Exports use").id
    return shared["url"]


def report(store):
    return Path(store.explore.report("report.html")).absolute().as_uri()


def follow(page, *texts):
    for text in texts:
        old = page.query_selector("h1")
        page.locator("a", has_text=text).first.click()
        old.wait_for_element_state("hidden")


def listed(page):
    return page.locator(".rows > li > a.text").all_inner_texts()


def search(page, words):
    page.fill("[name=q]", words)
    return listed(page)


def card(page, title):
    return page.locator(".card", has=page.get_by_role("heading", name=title)).last


def test_the_overview_leads_to_facts_versions_episodes_runs_and_the_graph(page, shop):
    page.goto(shop)
    expect(page.locator(".tiles")).to_contain_text(re.compile("2 to review.*Up to date"))
    expect(card(page, "Needs you")).to_contain_text("Nobody said the number 60")
    follow(page, "Deploys go out on Fridays")
    expect(page.locator(".banner")).to_contain_text("Deploys go out on Tuesdays")
    follow(page, "Deploys go out on Tuesdays")
    expect(page.locator("blockquote")).to_have_text("Deploys go out on Tuesdays, from now on.")
    expect(card(page, "Versions")).to_contain_text(re.compile("Tuesdays.*Current.*Fridays.*Replaced"))
    follow(page, "Prepare the holiday sale")
    assert "Discount codes cannot be combined" in listed(page)
    follow(page, "Extract")
    assert page.locator("h1 + .meta .tag").all_inner_texts() == [
        "3 added",
        "1 replaced",
        "2 held",
        "1 rejected",
    ]
    expect(page.locator("li", has_text="Nobody mentioned config/sale.yaml")).to_contain_text(
        "proposed 3 times"
    )
    follow(page, "Graph")
    expect(page.locator(".edge")).to_have_count(7)
    follow(page, "Never delete an invoice")
    expect(page.locator("h1 + .meta")).to_contain_text("said in 3 sessions")
    follow(page, "See it in the graph")
    expect(page.locator(".node .text")).to_contain_text(["Never delete", "A refund creates", "Payments go"])


def test_search_finds_words_as_people_type_them_and_not_parts_of_ids(page, shop, shared):
    page.goto(f"{shop}#facts")
    assert search(page, "s3") == ["Exports are kept in S3"]
    assert search(page, '"stripe", (Twice)?') == ["Stripe sends some webhooks twice"]
    assert search(page, "accountant’s sémicolons") == [
        "The accountant's import accepts only semicolons as separators"
    ]
    assert search(page, "“from now on” deploys") == ["Deploys go out on Tuesdays"]
    expect(page.locator("blockquote mark")).to_contain_text(["from", "now"])
    assert search(page, shared["id"][2:7]) == []
    assert search(page, shared["id"]) == ["Exports use ISO dates"]
    assert search(page, "celery") == []
    expect(page.get_by_role("status")).to_contain_text("The filters hide 1 more")
    follow(page, "Show all")
    assert listed(page) == ["Background jobs run on Celery with Redis"]


def test_the_address_holds_the_view_and_back_returns_to_it(page, shop):
    page.goto(f"{shop}#facts")
    page.select_option("[name=section]", "Constraints")
    page.fill("[name=until]", f"{NOW - timedelta(days=60):%Y-%m-%d}")
    assert search(page, "never") == ["Never delete an invoice"]
    follow(page, "Never delete")
    for go in (page.go_back, page.reload):
        go()
        expect(page.locator("[name=q]")).to_have_value("never")
        expect(page.locator("[name=section]")).to_have_value("Constraints")
        assert listed(page) == ["Never delete an invoice"]
    follow(page, "Facts")
    page.click(".more")
    follow(page, "Invoices live in")
    page.go_back()
    expect(page.locator("a:focus")).to_have_text("Invoices live in PostgreSQL")
    expect(page.locator("a:focus")).to_be_in_viewport()
    page.select_option("[name=path]", "apps/web")
    assert listed(page) == ["Components are styled with CSS modules"]
    page.goto(f"{shop}#episodes?outcome=failed")
    expect(page.locator(".title")).to_have_text(["Upgrade the tax library"])
    page.goto(f"{shop}#fact?id=nothing")
    expect(page.locator("h1")).to_have_text("This report has no such fact")


def test_it_works_by_keyboard_on_a_narrow_screen_in_light_and_dark(page, shop):
    page.set_viewport_size({"width": 320, "height": 500})
    page.goto(f"{shop}#overview")
    follow(page, "Facts")
    page.keyboard.press("Tab")
    page.keyboard.type("vat once")
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("h1:focus")).to_have_text("VAT is rounded once for each invoice")
    page.locator("main a").last.focus()
    for _ in range(5):
        page.keyboard.press("Shift+Tab")
        assert page.locator(":focus").evaluate(
            "(it) => { const [box] = it.getClientRects(); return it.contains(document.elementFromPoint(box.x + 2, box.y + 2)) }"
        )
    for text in ("Upgrade the tax", "Extract", "Graph", "Episodes", "Runs", "Overview", "Constraints"):
        follow(page, text)
        assert page.evaluate("document.documentElement.scrollWidth") <= 320
    backgrounds = set()
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        backgrounds.add(page.evaluate("getComputedStyle(document.documentElement).backgroundColor"))
    assert len(backgrounds) == 2


def test_an_empty_store_names_the_next_step_and_a_failed_model_shows(page, store):
    page.goto(report(store))
    for view in ("Overview", "Facts", "Episodes", "Runs"):
        follow(page, view)
        expect(page.locator("main")).to_contain_text("factstore extract")
    store.ingest([user("Let us look at the cache")], "s")
    store.extract(Model("No credit left until Friday."))
    page.goto(report(store))
    expect(card(page, "Learning")).to_contain_text("Needs attention")
    expect(card(page, "What went wrong")).to_contain_text("The last run failed")


def test_stored_text_stays_text_and_titles_lose_their_markdown(page, store):
    store.ingest([user(HOSTILE)], HOSTILE)
    episode = {
        "title": f"## **Fix** `__init__.py` in [src/**/*.py](http://x.test) {HOSTILE}",
        "narrative": HOSTILE,
    }
    store.extract(Model(f"{observe(HOSTILE)}\n{observe('<img src=x> was never said')}", episode=episode))
    store.connect(store.facts()[0].id, store.remember("Tabs are wide", path="<b>x</b>").id, "<i>")
    page.goto(report(store))
    for text in ("Avoid", "Fix __init__.py in src/**/*.py Avoid", "Extract", "Graph", "Episodes", "Facts"):
        follow(page, text)
        expect(page.locator("main")).to_contain_text(HOSTILE.replace("\x1b", r"\x1b"))
        expect(page.locator("main :is(script, img)")).to_have_count(0)
    assert len(search(page, "</script> [31m")) == 1


def test_branches_metadata_and_expiry_show(page, store, db, tmp_path):
    with ExitStack() as stack:
        main = new_repository(tmp_path / "project", db, stack)
        main.store.remember("Support is on call", metadata={"plan": "gold"}, expires=NOW + timedelta(days=9))
        (spike := main.add("spike")).commit()
        spike.say(CESIUM)
        main.remove(spike)
        page.goto(report(main.store))
    expect(card(page, "Needs you")).to_contain_text(re.compile("spike.*Cesium.*deleted", re.DOTALL))
    follow(page, "Facts", "Show all")
    page.select_option("[name=branch]", label="spike (deleted)")
    assert listed(page) == [CESIUM]
    page.select_option("[name=branch]", "")
    assert search(page, "gold") == ["Support is on call"]
    follow(page, "Support is")
    expect(card(page, "Metadata")).to_contain_text('"plan": "gold"')
    expect(page.locator("h1 + .meta")).to_contain_text(f"until {(NOW + timedelta(days=9)).day} ")


def test_runs_count_only_what_changed_and_forgotten_text_is_gone(page, store):
    teach(store, "Deploys are on Friday", 5, session="s")
    repeat = teach(store, "Deploys are on Friday", 6, session="s", replaces=False)
    late = teach(store, "Deploys are on Monday", 1)
    undo = store.undo(teach(store, "Tabs are wide", replaces=False)).run
    teach(store, "Zebras graze near the office", session="z", replaces=False)
    store.forget(starting(store, "Zebras").id)
    url = report(store)
    assert "graze near" not in Path("report.html").read_text()
    for run, title, shown in [
        (repeat, "What it changed", "No fact was changed"),
        (late, "What it changed", "Friday.*in place of Deploys are on Monday"),
        (undo, "What it reverted", "Tabs are wide"),
    ]:
        page.goto(f"{url}#run?id={run}")
        expect(card(page, title)).to_contain_text(re.compile(shown))
    follow(page, "Runs", "Forget")
    expect(card(page, "What it changed")).to_contain_text("A forgotten fact")


def test_a_move_and_a_rejection_show_in_their_runs(page, store):
    store.move(store.remember("Deploys are on Friday").id, section="Specs", path="apps/web")
    say(store, *ASKED)
    store.review.reject(store.review.list()[0].id)
    page.goto(report(store))
    follow(page, "Runs", "Review")
    expect(card(page, "What it stopped")).to_contain_text(re.compile("encrypted.*rejected in review"))
    expect(card(page, "To take it back")).to_contain_text("factstore undo")
    follow(page, "Runs", "Move")
    expect(page.locator("h1 + .meta")).to_contain_text("1 moved")
    follow(page, "Deploys")
    expect(card(page, "Evidence and history")).to_contain_text("to Specs and apps/web")


def test_a_later_pattern_hides_secrets_and_a_missing_path_keeps_its_case(page):
    Path("app").mkdir()
    with FactStore() as store:
        store.remember("ACME-1 is set in app/urls.py", path="app/ACME-2", metadata={"ACME-3": "ACME-4"})
    Path(".factstore/config.toml").write_text("redact = ['ACME-[0-9]']")
    with FactStore() as store:
        page.goto(report(store))
    assert "ACME" not in Path("report.html").read_text()
    expect(card(page, "Needs you")).to_contain_text("app/urls.py is not in the project")
