"""The narrow questions that settle doubts, each with two control items whose answers are known.

Yes always lets the proposal through. Keep them short and plain: a 2B model told good notes from bad much better by
the odds of Yes against No than by a choice between two readings.
"""

from dataclasses import dataclass
from typing import NamedTuple


class Item(NamedTuple):
    """What a judge is shown."""

    passage: str  # may be empty
    note: str
    other: str = ""  # an older note, where two are compared


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    refusal: str  # what a No means
    supported: Item  # the control items
    refuted: Item
    reworded: str = ""  # also asked of a model that is in doubt, since it errs elsewhere on each wording


MEANING = Question(
    "Does the conversation say this?",
    "the conversation does not say this",
    Item(
        "[user] if a refund is over 500 a second person has to ok it",
        "Refunds above 500 need a second approval.",
    ),
    Item("[user] refunds over 500 get logged for the auditors", "Refunds above 500 need a second approval."),
)
NEGATION = Question(
    "Does the note agree with the conversation?",
    "the conversation says the opposite",
    Item("[user] guests dont get to see prices, ever", "Prices are hidden from guests."),
    Item("[user] guests dont get to see prices, ever", "Prices are shown to guests."),
)
ROLES = Question(
    "Does the note have it the right way round, who does what to whom?",
    "it is the other way round",
    Item("[user] the kiosk pulls its menu from the portal", "The portal supplies the menu to the kiosk."),
    Item("[user] the kiosk pulls its menu from the portal", "The portal pulls its menu from the kiosk."),
)
NUMBER = Question(
    "Does the conversation give the same amount for this?",
    "the conversation gives another amount",
    Item("[user] a draft is kept for a week and a half day", "Drafts are kept for 7.5 days."),
    Item("[user] drafts are kept for a week, and sent mail for 90 days", "Drafts are kept for 90 days."),
)
DATE = Question(
    "Counted from the day on which they were said, do the words give the note's date?",
    "the words do not give this date",
    Item("[user, Monday 2024-07-08] we went live two days ago", "The site went live on 2024-07-06."),
    Item("[user, Monday 2024-07-08] we went live two days ago", "The site went live on 2024-07-01."),
)
STATED = Question(
    "Does the user state this as a fact, rather than ask or wish it?",
    "it was only asked or wished",
    Item("[user] you do know that all our exports are gzipped?", "Exports are gzipped."),
    Item("[user] would it help if our exports were gzipped?", "Exports are gzipped."),
)
NOW = Question(
    "Is this still so now?",
    "it was only so in the past",
    Item("[user] the shop was built on Rails and we are happy with it", "The shop runs on Rails."),
    Item("[user] the shop was built on Rails before the rewrite", "The shop runs on Rails."),
)
LASTING = Question(
    "Will this still hold next month?",
    "it is only about this one time",
    Item("[user] as I said today, release notes go out in English", "Release notes are written in English."),
    Item(
        "[user] just for today, write the release notes in English", "Release notes are written in English."
    ),
)
KIND = Question(
    "Does this state a general rule or design decision of a project?",
    "it is an incident or a task",
    Item("", "The mailer drops attachments above 20 MB."),
    Item("", "The mailer rejected today's newsletter because of its size."),
)
DONE = Question(
    "Has this been done already?",
    "it was only asked for",
    Item("[user] can you paginate the list\n[assistant] It shows 20 a page now.", "The list is paginated."),
    Item("[user] can you paginate the list\n[assistant] How many a page?", "The list is paginated."),
)
AUTHOR = Question(
    "Are these the user's own words, rather than a text by someone else or a made-up example?",
    "these are not the user's own words",
    Item(
        "[user] read this first\n\nOur shop ships only within Norway.", "The shop ships only within Norway."
    ),
    Item(
        "[user] translate this ad i got\n\nOur shop ships only within Norway.",
        "The shop ships only within Norway.",
    ),
)
SUBJECT = Question(
    "Is the note about the right person or project?",
    "the words are about someone else",
    Item("[user Ada] who has the pager?\n[user Ben] me, its my job", "Ben is on pager duty."),
    Item("[user Ada] who has the pager?\n[user Ben] me, its my job", "Ada is on pager duty."),
)
AGREED = Question(
    "Does the user agree to this?",
    "the user did not agree",
    Item("[assistant] We could squash on merge.\n[user] cant argue with that", "Merges are squashed."),
    Item("[assistant] We could squash on merge.\n[user] i like my history", "Merges are squashed."),
)
ENDED = Question(
    "Is the note outdated now?",
    "the fact still holds",
    Item("[user] the night build is history, we build on push", "A build runs every night."),
    Item("[user] fixed the night build, it was a typo", "A build runs every night."),
)
REPLACES = Question(
    "Is the old one outdated now?",
    "the old fact still holds",
    Item("", "We use Vitest for unit tests.", "We use Jest for unit tests."),
    Item("", "Commit messages start with the ticket number.", "Commit messages are written in English."),
    "Does the new one replace the old one?",
)
SAME_THING = Question(
    "Are both about the same thing?",
    "they are about two things",
    Item("", "Spec files are named with the suffix _spec.", "Test files are named with the suffix _test."),
    Item("", "Spec files are named with the suffix _spec.", "Mock files are named with the suffix _fake."),
)
REPEATS = Question(
    "Do both say the same?",
    "they do not say the same",
    Item("", "Nobody commits straight to main.", "Direct commits to main are forbidden."),
    Item("", "Nobody commits straight to main.", "Commits to main must be signed."),
)
