"""The narrow questions that settle doubts, each with two control items whose answers are known.

A small model says yes to almost anything, so no question is one of yes or no. It chooses between two readings.
Keep them short: a 2B model told good notes from bad by "Correct" and "Wrong", and not by two whole sentences.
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
    supports: str  # the answer that lets the proposal through
    refutes: str
    supported: Item  # the control items
    refuted: Item


MEANING = Question(
    "Going by the conversation, is the note correct?",
    "Correct.",
    "Wrong.",
    Item(
        "[user] if a refund is over 500 a second person has to ok it",
        "Refunds above 500 need a second approval.",
    ),
    Item("[user] refunds over 500 get logged for the auditors", "Refunds above 500 need a second approval."),
)
NEGATION = Question(
    "Do the note and the conversation agree, or is one the opposite of the other?",
    "They agree.",
    "One is the opposite of the other.",
    Item("[user] guests dont get to see prices, ever", "Prices are hidden from guests."),
    Item("[user] guests dont get to see prices, ever", "Prices are shown to guests."),
)
ROLES = Question(
    "Who does what to whom?",
    "It is the same way round in the note and in the conversation.",
    "The note has it the other way round.",
    Item("[user] the kiosk pulls its menu from the portal", "The portal supplies the menu to the kiosk."),
    Item("[user] the kiosk pulls its menu from the portal", "The portal pulls its menu from the kiosk."),
)
NUMBER = Question(
    "Is each number in the note the one that the conversation gives for that thing?",
    "It is the same amount, maybe in another unit or in words.",
    "It is another amount, or was said of something else.",
    Item("[user] a draft is kept for a week and a half day", "Drafts are kept for 7.5 days."),
    Item("[user] drafts are kept for a week, and sent mail for 90 days", "Drafts are kept for 90 days."),
)
DATE = Question(
    "Counted from the day on which it was said, do the words give the note's date?",
    "They give that date.",
    "They give another date, or none.",
    Item("[user, Monday 2024-07-08] we went live two days ago", "The site went live on 2024-07-06."),
    Item("[user, Monday 2024-07-08] we went live two days ago", "The site went live on 2024-07-01."),
)
STATED = Question(
    "Is the user telling or asking?",
    "Telling that it is so.",
    "Only asking or wishing.",
    Item("[user] you do know that all our exports are gzipped?", "Exports are gzipped."),
    Item("[user] would it help if our exports were gzipped?", "Exports are gzipped."),
)
NOW = Question(
    "Is it so now, or was it only so in the past?",
    "It is so now.",
    "It was only so in the past.",
    Item("[user] the shop was built on Rails and we are happy with it", "The shop runs on Rails."),
    Item("[user] the shop was built on Rails before the rewrite", "The shop runs on Rails."),
)
LASTING = Question(
    "Will the note still be true and useful next month?",
    "It is a lasting rule or fact.",
    "It is only about this one time, or about the work in hand.",
    Item("[user] as I said today, release notes go out in English", "Release notes are written in English."),
    Item(
        "[user] just for today, write the release notes in English", "Release notes are written in English."
    ),
)
KIND = Question(
    "What kind of note is it?",
    "A rule, or how the system works.",
    "An incident, or a task.",
    Item("", "The mailer drops attachments above 20 MB."),
    Item("", "The newsletter arrived without its attachment."),
)
DONE = Question(
    "Is it so already, or was it only asked for?",
    "It is so already, or was done in the conversation.",
    "It was only asked for, and is not done.",
    Item("[user] can you paginate the list\n[assistant] It shows 20 a page now.", "The list is paginated."),
    Item("[user] can you paginate the list\n[assistant] How many a page?", "The list is paginated."),
)
AUTHOR = Question(
    "Whose words does the note come from?",
    "The user's own words.",
    "A text that someone else wrote, or an example that was made up.",
    Item(
        "[user] read this first\n\nOur shop ships only within Norway.", "The shop ships only within Norway."
    ),
    Item(
        "[user] translate this ad i got\n\nOur shop ships only within Norway.",
        "The shop ships only within Norway.",
    ),
)
SUBJECT = Question(
    "Whom is it about?",
    "The note is about the same person or project as the words are.",
    "The words are about someone else.",
    Item("[user Ada] who has the pager?\n[user Ben] me, its my job", "Ben is on pager duty."),
    Item("[user Ada] who has the pager?\n[user Ben] me, its my job", "Ada is on pager duty."),
)
AGREED = Question(
    "How does the user answer the assistant?",
    "The user agrees to what the note says.",
    "The user turns it down, chooses something else or does not answer.",
    Item("[assistant] We could squash on merge.\n[user] cant argue with that", "Merges are squashed."),
    Item("[assistant] We could squash on merge.\n[user] i like my history", "Merges are squashed."),
)
ENDED = Question(
    "Is the note still correct after this conversation?",
    "It is outdated.",
    "It is still correct.",
    Item("[user] the night build is history, we build on push", "A build runs every night."),
    Item("[user] fixed the night build, it was a typo", "A build runs every night."),
)
REPLACES = Question(
    "Does the newer note change the older one, or is it about something else?",
    "It changes it.",
    "Something else, or an addition.",
    Item("", "Test files are named with the suffix _spec.", "Test files are named with the suffix _test."),
    Item("", "Test files are named with the suffix _spec.", "Mock files are named with the suffix _fake."),
)
REPEATS = Question(
    "Do the two notes say the same?",
    "They say the same in other words.",
    "One says something that the other does not.",
    Item("", "Nobody commits straight to main.", "Direct commits to main are forbidden."),
    Item("", "Nobody commits straight to main.", "Commits to main must be signed."),
)
