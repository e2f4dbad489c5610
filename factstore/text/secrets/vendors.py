"""Tokens that are known by how they begin."""

from collections.abc import Iterator

from factstore.text.secrets.values import Finder, Span, compiled, is_random, whole

# Beginnings, by the pattern of what follows them.
_SHAPES = {
    r"[\w-]{16,300}": """
        sk- sk_ rk_live_ rk_test_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ gldt- glrt- glptt- glcbt- glsoat- gloas- glft-
        glimt- glagent- GR1348941 glsa_ xapp- xwfp- GOCSPX- pypi-Ag dop_v1_ doo_v1_ dor_v1_ shpat_ shpss_ shpca_ shppa_
        sq0atp- sq0csp- lin_api_ lin_oauth_ PMAK- NRAK- NRII- NRAA- dckr_pat_ dckr_oat_ sbp_ sb_secret_ tskey- pplx-
        nvapi- lsv2_ pcsk_ tvly- csk- fw_ figd_ nfp_ rubygems_ CLOJARS_ xkeysib- xsmtpsib- pul- bkua_ CCIPAT_ CFPAT-
        pscale_tkn_ pscale_pw_ pscale_oauth_ AGE-SECRET-KEY- ATBB ATCTT sgp_ tfp_ rdme_ shippo_live_ shippo_test_
        duffel_live_ duffel_test_ EZAK EZTK FLWSECK- FLWSECK_TEST- p8e- pat-na1- pat-eu1- wandb_v1_ AVNS_ fo1_ sntryu_
        sha256~ cfut_ cfat_ ddapp_ dbtc_ HRKU- xaat- hcaik_ signkey-prod- tr_prod_ tr_dev_ rpa_ vcp_ vck_ A3- pdl_live_
    """,
    r"[A-Za-z\d]{24,300}": """
        hf_ api_org_ npm_ gsk_ xai- r8_ ntn_ secret_ rnd_ napi_ phx_ pnu_ jina_ key- AKCp cmVmdGtu oy2 squ_ sqp_ sqa_
    """,
    r"[\w.-]{16,300}": "glpat- ya29. hvs. hvb. hvr. dp.pt. dp.st. dp.sa. dp.ct. dt0c01. sk.eyJ xoxe. sl.u. 1//0",
    r"[\w+/=-]{20,300}": "whsec_ glc_ sntrys_ ops_eyJ ATATT fm2_ fm1r_ ABSK bedrock-api-key- LS0tLS1CRUdJTiBQUklWQVRF",
    r"[a-z]-[\w-]{10,300}": "xox",
    r"[A-Z\d]{16}(?![a-z])": "AKIA ASIA ABIA ACCA",
    r"[A-Za-z\d]{12,32}\b": "LTAI AKID npg_",
    r"[\w-]{30,300}": "AIza",
    r"[\w-]{60,300}": "EAAA EAAB EAAC EAAD EAAE EAAF EAAG EAAH EAAI APA91b sl.",
    r"[\da-f]{32}\b": "dapi",
    r"[\da-f]{31}\b": " ".join(f"SK{digit:x}" for digit in range(16)),  # "sk" alone is too common a trigger
    r"[A-Za-z\d]{8}_[A-Za-z\d]{20,40}\b": "re_",
    r"[\w-]{16,100}\.[\w-]{16,300}": "SG.",
    r"[\w-]{8,2000}+\.[\w-]{0,8000}+\.[\w.-]*": "eyJ",
    r"[A-Za-z\d]{14}\.[\da-f]{64}": "pat",
    r"\$[a-z\d]{16}\$[\da-f]{32}": "access_token$production",
}
# Tokens that have their mark in the middle: the patterns of what comes before the mark, and after it.
_MARKED = {
    ":AA": (r"\d{8,12}", r"[\w-]{30,40}"),  # Telegram
    ".atlasv1.": (r"\w{14}", r"[\w=-]{40,300}"),  # Terraform
    "Q~": (r"[\w~.-]{3}\d", r"[\w~.-]{30,40}"),  # Microsoft Entra
    "JQQJ99": (r"[A-Za-z\d]{52}", r"[A-Za-z\d]{20,40}"),  # Azure
    "-us": (r"[\da-f]{32}", r"\d\d?\b"),  # Mailchimp
    ".G": (r"[MNO][\w-]{23,27}", r"[\w-]{5}\.[\w-]{27,40}"),  # Discord
}


def _beginning(prefix: str, rest: str) -> Finder:
    def find(text: str, start: int, end: int) -> Iterator[Span]:
        if not text.startswith(prefix, start) or not (found := compiled(rest).match(text, end)):
            return
        # What is left of a colour code may come first, but no other part of a word.
        if compiled(r"(?<=[A-Za-z\d])(?<!\dm)").match(text, start):
            return
        is_words = compiled(
            r"(?:[a-z]{1,15}\d{0,4}|[A-Z]{1,12}|\d{1,4})?(?:[_.-](?:[A-Za-z]{1,15}\d?|\d{1,4}))*"
        )
        if len(set(found[0])) > 2 and not is_words.fullmatch(found[0]) and "xxxxx" not in found[0].lower():
            last = found.end() if prefix == "eyJ" else whole(text, *found.span())
            yield start, start + len(text[start:last].rstrip("."))

    return find


def _marked(mark: str, before: str, after: str) -> Finder:
    def find(text: str, start: int, end: int) -> Iterator[Span]:
        tail = text.startswith(mark, start) and compiled(after).match(text, end)
        if tail and (head := compiled(before + r"\Z").search(text, max(0, start - 60), start)):
            yield head.start(), tail.end()

    return find


def _aws_secret(text: str, start: int, end: int) -> Iterator[Span]:
    """The secret half of an AWS key has no mark, but follows the id."""
    pattern = r"(?s)A[KS]IA[A-Z\d]{16}\b.{1,80}?(?<![\w+/])([A-Za-z\d+/]{40})(?![\w+/])"
    if (found := compiled(pattern).match(text, start)) and is_random(found[1]) and not found[1].islower():
        yield found.span(1)


FINDERS: list[tuple[str, Finder]] = [
    ("AKIA", _aws_secret),
    ("ASIA", _aws_secret),
    *(
        (prefix, _beginning(prefix, rest))
        for rest, prefixes in _SHAPES.items()
        for prefix in prefixes.split()
    ),
    *((mark, _marked(mark, *sides)) for mark, sides in _MARKED.items()),
]
