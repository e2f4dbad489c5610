"""How strongly a name says that its value is a secret."""

from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from factstore.text.secrets.values import compiled, is_code, is_hash, is_like_password, is_random


class Strength(IntEnum):
    NONE = 0
    WEAK = 1  # `key`, `session`: only a random value is a secret
    TOKEN = 2  # `token`, `api_key`: a value that is more than words
    PASSWORD = 3  # any value


class Name(NamedTuple):
    """A secret-like name, at its place in a text."""

    text: str
    start: int
    end: int
    written: str
    strength: Strength

    def before(self, width: int) -> str:
        return self.text[max(0, self.start - width) : self.start]

    def stands_out(self, word: str) -> bool:
        """Whether a word near the name is a secret, even with no syntax that says so."""
        if self.strength == Strength.PASSWORD or self.written.lower() in ("pwd", "pass", "secret"):
            is_commit = len(word) == 7 and is_hash(word)
            return is_like_password(word) and not is_commit
        if self.strength == Strength.WEAK and (len(word) < 16 or (is_hash(word) and len(word) != 32)):
            return False
        return is_random(word) and not is_code(word)


FOREIGN_PASSWORDS = [
    *"passwort kennwort contraseña contrasena senha wachtwoord lösenord salasana hasło heslo jelszó".split(),
    *"şifre parola пароль adgangskode passord 密码 密碼 口令 パスワード 暗証番号 비밀번호 암호".split(),
    *("पासवर्ड", "סיסמה", "รหัสผ่าน", "mot de passe", "mật khẩu", "kata sandi", "كلمة المرور"),
]
FOREIGN_TOKENS = (
    "schlüssel clave chave clé jeton chiave ключ токен секрет 密钥 秘钥 金鑰 令牌 トークン キー 토큰".split()
)
# One of these is in each name that is worth judging. Very common words count only with what follows them.
TRIGGERS = [
    *"pass pw secret token key cred pin psk salt pepper otp jwt _pat login signin sessid sessionid=".split(),
    *(
        word + sign
        for word in ("auth", "session", "sid", "sig", "signature")
        for sign in ("=", ":", '"', " =")
    ),
    *"authorization create_user( createuser( pdo( auth( authenticate( connect( connection(".split(),
    *(f"{kind}{joint}code" for kind in ("access", "recovery", "backup", "auth") for joint in ("", "_")),
]

_PASSWORD = r"[a-z]*(?:password|passwort|passwd|passphrase|passcode)|(?:db|pg|ssh|store|key|user|admin|root|smtp|require|my)?(?:pass|pwd|pw)|bindpw|masterauth|psk|pin"
_TOKEN = r"[a-z]*(?:secret|token)|secrets|credentials?|creds?|jwt|t?otp|pepper|(?:api|access|secret|private|auth|app|license|master)keys?"
_WEAK = r"keys?|tokens|passwords|auth|authorization|[a-z]*sess(?:ion)?id|session|sid|sig|signature|salt"
_SECRET_KEYS = frozenset(
    """api access secret private account auth signing encryption master license licence app application client
    consumer subscription service shared preshared admin deploy role hmac aes jwt session product functions""".split()
)
_OPEN_KEYS = frozenset(
    "public pub publishable cache primary foreign sort partition idempotency ssh host gpg object s3 row page next continuation".split()
)
# After `password`, these make it the name of something else, as in `password_file`.
_ABOUT = frozenset(
    """file path dir url uri endpoint name names id ids type kind length len size count limit usage hash hashed digest
    field label input header prefix pattern regex policy ref arn env var expiry expires ttl at error message prompt
    algorithm encoder method mode format version sha md fingerprint stdin""".split()
)
_VARIANTS = frozenset(
    "prod production dev development staging stage test live local old new base value v confirmation confirm plain string".split()
)


@lru_cache(maxsize=4000)
def strength(name: str) -> Strength:
    """Judge a name in any style: `DB_PASSWORD_PROD`, `apiToken`, `x-api-key`."""
    words = [word.lower() for word in compiled(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])").findall(name)]
    for at in reversed(range(len(words))):
        if found := _of_word(words[at], words[at - 1] if at else "", name):
            rest = set(words[at + 1 :]) - _VARIANTS
            if rest & _ABOUT:
                return Strength.NONE
            return Strength(max(found - 1, Strength.WEAK)) if rest else found
    return Strength.NONE


def _of_word(word: str, before: str, name: str) -> Strength:
    if name == "PASS":  # a test's result
        return Strength.WEAK
    if before in _OPEN_KEYS and word in ("key", "keys", "token"):
        return Strength.NONE
    if word in ("key", "keys") and before in _SECRET_KEYS:
        return Strength.TOKEN
    if word == "pat" and before and (name.isupper() or before in ("github", "gh", "gitlab", "azure")):
        return Strength.TOKEN
    if word == "code":
        return Strength.TOKEN if before in ("access", "recovery", "backup", "auth") else Strength.NONE
    if word == "auth" and before and name.isupper():  # REDIS_AUTH
        return Strength.TOKEN
    if compiled(_PASSWORD).fullmatch(word):
        # These are also everyday words: a round of work, a folder, a chip's leg.
        return (
            Strength.TOKEN
            if name.lower() in ("pass", "pwd") or (word == "pin" and name != "PIN")
            else Strength.PASSWORD
        )
    if compiled(_TOKEN).fullmatch(word):
        return Strength.TOKEN
    return Strength.WEAK if compiled(_WEAK).fullmatch(word) else Strength.NONE
