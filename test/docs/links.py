# RUN: %python %s %t
"""Each link of the manual leads to a file and a heading, and each page can be reached."""

import re
import unittest

from harness import main, tools

ROOT = tools().source.resolve()
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def links(page):
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text):
        yield (page.parent / path).resolve() if path else page, anchor


class Links(unittest.TestCase):
    def test_none_is_dead(self):
        for page in PAGES:
            for target, anchor in links(page):
                with self.subTest(page=page.name, target=target.name, anchor=anchor):
                    self.assertTrue(target.exists())
                    self.assertTrue(not anchor or anchor in anchors(target))

    def test_readme_leads_to_every_page(self):
        self.assertEqual(set(PAGES[1:]) - {target for target, _ in links(PAGES[0])}, set())


main()
