"""Secrets that are known by their place: in a key block, a URL, a header, a command or a password file."""

from collections.abc import Callable, Iterator

from factstore.text.secrets.values import Finder, Span, compiled, is_like_password, is_literal, is_random

# In these patterns, the last group that matched is the secret.
_ARGUMENT = r"""(?:"([^"\n]{1,200})"|'([^'\n]{1,200})'|(?!-)([^\s"'`]{1,200}))"""
_LATER = r"(?:[^\n|;&]|(?<=\\)\n){0,300}?\s"  # in the same command
_USER = r"""["']?[\w.@\\/$+{}-]{0,80}"""
_REST = r"""([^\s"'`]{1,200})"""
_QUOTED = r"""["']([^"'\n]{1,200})["']"""


def _flag(flags: str) -> str:
    return rf"[\w.-]{{0,12}}(?=\s){_LATER}(?:{flags}){_ARGUMENT}"


def _is_credential(value: str) -> bool:
    return is_like_password(value) or (len(value) > 20 and value.isalpha() and is_literal(value))


# Triggers, the pattern of what follows one, and the test that the value must pass.
_PLACES: list[tuple[str, str, Callable[[str], bool]]] = [
    # URLs and connection strings
    ("://", r"""[^\s/:"']{0,100}:(?!\d+(?:[/?#,)\]]|$))([^\s"']{1,200}?)@(?![^\s/@"',]{0,60}@)[\w\[$({<]""", is_literal),
    ("://", r"(?<!ssh://)([\w-]{20,200})(?::|:x-oauth-basic)?@", is_random),
    ("jdbc:oracle:", r"\w{1,10}:\w{1,60}/(\S{1,100})@", is_literal),
    ("hooks.slack.com/", r"[a-z]{1,12}/([\w/]{20,200})", is_literal),
    ("/api/webhooks/", r"\d{1,30}/([\w-]{20,200})", is_literal),
    ("webhook.office.com/|hooks.zapier.com/|/bot/v2/hook/", r"([\w/@-]{20,300})", is_literal),
    # Headers
    ("bearer", r"""["']?[ +:=]{1,3}["']?([\w.~+/=|:-]{8,4000})""", _is_credential),
    ("authorization", r"""["'\]]{0,2} ?[:=,]? ?["']?(?i:basic|token|apikey|api-key|key|bot|ssws|ntlm|negotiate)[ +]([\w+/=.:-]{8,4000})""", lambda value: is_literal(value) and not (value.isalpha() and value.islower())),
    ("basic ", r"([A-Za-z\d+/]{12,400}={0,2})", is_random),
    ("creds|credentials|login", r"""(?: are| is| with|:)[ `]{1,2}[\w.@-]{1,60}(?: ?/ ?|:)([^\s"'`]{0,100}[^\s"'`.,])""", is_like_password),
    ("log in|login|sign in|logged in", r"""(?: to \S{1,60})? (?:with|as|using) `?[\w.@-]{1,60}`?(?: ?/ ?| and |:)`?([^\s"'`]{0,100}[^\s"'`.,])""", is_like_password),
    ("?code=|&code=|?appid=|&appid=", r"([\w.~/+=-]{20,500})", is_random),
    # Calls that take a key
    ("jwt.sign(|jwt.verify(|jwt.encode(|jwt.decode(|createhmac(", rf"(?:\{{[^{{}}\n]{{0,100}}\}}|[^,(){{\n]{{1,60}}), ?{_QUOTED}", is_literal),
    ("bcrypt.hash(|hashsync(|hashpw(|fernet(|hmac.new(|stripe(", rf"b?{_QUOTED}", is_like_password),
    # Commands
    (" -u | --user | --username ", rf"[\w.@-]{{1,60}} -p (?![\d.:]+\s){_ARGUMENT}", is_like_password),
    ("net user |snmp-server community |password 0 |password 7 |secret 0 |secret 5 ", r"(?:(?<=user )\S{1,60} )?(\S{1,100})", is_like_password),
    ("mysql|mariadb", _flag(r"-p(?![\d.]+:\d|rint|ath |rune|erm )"), is_literal),
    ("sshpass", rf" -p ?{_ARGUMENT}", is_literal),
    ("mongo", _flag(r"-p (?![\d:]+\s)"), is_literal),
    ("ldap", _flag("-w ?"), is_literal),
    ("docker|podman|helm|oc |az |cf |skopeo|buildah|nerdctl|oras", rf" ?(?:registry |acr )?login(?=\s){_LATER}-p[ =]?{_ARGUMENT}", is_literal),
    ("redis-cli|valkey-cli", _flag("-a |(?i:auth) "), is_literal),
    ("sqlcmd|bcp|osql|ipmitool|mosquitto_|zip", _flag("-P ?"), is_literal),
    ("7z|rar|cqlsh|mysql", _flag(r"-p ?(?![\d.:]+\s)"), is_like_password),
    ("ssh-keygen", _flag("-[NP] "), is_literal),
    ("openssl", _flag("-[kK] |pass:"), is_literal),
    ("-generic-password|-internet-password|-keychain", _flag("-[wp] "), is_literal),
    ("snmp", _flag("-[cAX] "), is_literal),
    ("curl|wget|http |lftp", rf"{_LATER}(?:-[a-zA-Z]{{0,3}}[uU]|--(?:proxy-)?user|-a|--auth)[ =]?{_USER}[:,]{_REST}", is_literal),
    ("smbclient|rpcclient", rf"{_LATER}-U ?{_USER}%{_REST}", is_literal),
    ("sqlplus|expdp|impdp", r" (?:-\w )?\w{1,60}/([^\s@]{1,100})", is_literal),
    ("htpasswd", rf" -[a-zA-Z]{{0,4}}b[a-zA-Z]{{0,4}}(?: [^\s|>&;]{{1,100}}){{1,4}} (?![|>&;]){_ARGUMENT}", is_literal),
    ("net use|rabbitmqctl|vault login|wpa_passphrase", rf"(?: \S{{1,100}}){{0,3}} {_ARGUMENT}(?= /|[ \t]*(?:\n|$))", is_like_password),
    ("convertto-securestring", rf"(?: -\w{{1,12}}){{0,3}} {_ARGUMENT}", is_literal),
    ("secret set|secrets set|secret create|put-parameter|-secret", _flag("--body |-b |--value |--secret-string "), is_like_password),
    ("--from-literal", rf"[= ][\w.-]{{1,60}}={_ARGUMENT}", is_random),
    ("echo |printf ", r"""(?:-n |['"]%s['"] )?["']?(?:\w{1,40}:)?([^\s"']{1,200})["']? ?\| ?(?:sudo -S|(?:sudo )?(?:chpasswd|passwd)|[^\n|]{0,200}(?:--password-stdin|--with-token|secrets? (?:set|put|create)))""", is_literal),
    ("auth ", r"(?<=AUTH )(?:[a-z]{1,30} )?(\S{1,200})", is_like_password),  # Redis
    # SQL
    ("identified ", rf"(?i)(?:with \w{{1,40}} )?(?:by|as) (?:password )?{_QUOTED}", lambda value: is_literal(value) and " " not in value),
    ("identified by ", r"([^\s;\"']{1,100})(?=;| [A-Z]{4}|$)", is_like_password),
    ("set password for ", rf"\S{{1,100}} ?= ?(?i:password\()?{_QUOTED}", is_literal),
    # .pgpass, .netrc, htpasswd and shadow
    (":5432:|:5433:|:6432:|:6543:|:5439:|:*:", r"[\w*-]{1,60}:(?:[\w*.@-]{1,60}:)?(?![\w*.@-]{1,60}:)([^\s\"']{1,200})", lambda value: is_literal(value) and not value.isdigit()),
    ("machine ", r"\S{1,100}\s{1,20}login \S{1,100}\s{1,20}password (\S{1,200})", is_literal),
    (":$apr1$|:$2y$|:$2a$|:$2b$|:$1$|:$5$|:$6$|:$y$|:{SHA}", r"([\w$./+=]{16,200})", is_literal),
    # Keys without the usual frame
    ("private-lines:", r" \d{1,3}\r?\n((?:[A-Za-z\d+/=]{1,64}\r?\n){0,99}[A-Za-z\d+/=]{4,64})(?![\w-])", bool),
    ("mnemonic|seed phrase|seed_phrase|recovery phrase", r"""["']?(?: is)?[ :=]{1,3}\s?["']?((?:[a-z]{3,8} ){11,23}[a-z]{3,8})\b""", lambda value: " the " not in value),
]  # fmt: skip


def _after(pattern: str, is_secret: Callable[[str], bool]) -> Finder:
    def find(text: str, start: int, end: int) -> Iterator[Span]:
        if text[start].isalpha() and compiled("(?<=[A-Za-z]{3})").match(text, start):
            return  # the end of another word
        if (found := compiled(pattern).match(text, end)) and is_secret(found[found.lastindex or 0]):
            yield found.span(found.lastindex or 0)

    return find


def _key_block(text: str, start: int, end: int) -> Iterator[Span]:
    """A private key to its last line, or as far as it goes if it was cut short."""
    header = compiled(r"[A-Z\d ]{0,30}(?:PRIVATE|SECRET|Static) (?:KEY|key)[A-Z\d ]{0,10}-{4,5}").match(
        text, end
    )
    if not header:
        return
    start -= text[start - 1 : start] == "-"
    # Between the lines of a key there may be quotes, line numbers, or the signs of a diff.
    lines = (
        r"(?:[^A-Za-z]{0,40}?(?:[A-Za-z\d+/]{16,}+=*|(?:Proc-Type|DEK-Info|Version|Comment): [^\n]{1,100}))++"
    )
    body = compiled(lines).match(text, header.end())
    footer = compiled(r"(?s)(.{0,200}?)-{4,5} ?END [A-Za-z\d ]{1,50}-{4,5}").match(
        text, (body or header).end()
    )
    if body:
        short_line = compiled(r"\s[A-Za-z\d+/]+=*(?=\n|$)").match(text, body.end())
        yield start, (footer or short_line or body).end()
    elif footer and any(map(is_like_password, compiled(r"[A-Za-z\d+/]{8,}").findall(footer[1]))):
        yield start, footer.end()


def _key_end(text: str, start: int, end: int) -> Iterator[Span]:
    """The last lines of a private key whose beginning was cut off."""
    if compiled(r"[A-Z ]{0,30}PRIVATE KEY").match(text, end):
        first = start
        while line := compiled(r"(?m)^[A-Za-z\d+/]+=*\r?\n\Z").search(text, max(0, first - 90), first):
            first = line.start()
        if start - first > 40:
            yield first, start - 1


def _cookies(text: str, start: int, end: int) -> Iterator[Span]:
    """Any cookie that looks made up by a server may be a login."""
    if header := compiled(r"""s?["']?[:= ] ?["']?(?=[\w.-]{1,60}=)[^\n"']{1,1000}""").match(text, end):
        for cookie in compiled(r"=([^\s;]{12,})").finditer(text, end + 1, header.end()):
            if is_random(cookie[1]):
                yield cookie.span(1)


def _before_host(text: str, start: int, end: int) -> Iterator[Span]:
    """The password in `user:password@tcp(host)`."""
    found = compiled(r"\b\w{1,40}:([^\s\"']{1,100})\Z").search(text, max(0, start - 140), start)
    if found and is_literal(found[1]):
        yield found.span(1)


FINDERS: list[tuple[str, Finder]] = [
    *((word, _after(pattern, test)) for words, pattern, test in _PLACES for word in words.split("|")),
    ("----BEGIN ", _key_block),
    ("---- BEGIN ", _key_block),
    ("-----END ", _key_end),
    ("cookie", _cookies),
    ("@tcp(", _before_host),
]
