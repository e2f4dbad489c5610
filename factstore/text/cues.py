"""Every cue word that the checks and the rules go by. `^` is the start of a sentence.

A cue that is present may stop a proposal in any language. One that is missing stops only English.
"""

import re
from functools import cache

_TABLE = {
    # What language it is
    "english": "the|an|is|are|was|be|to|of|and|for|with|that|this|it|we|you|not|by|from|have|has|must|use|at|all|our|only",
    "foreign": """der|das|ist|sind|und|nicht|wir|ich|mit|für|auf|ein|eine|werden|wird|den|im|el|la|los|las|que|de|del|
        en|es|se|un|una|por|con|para|y|le|les|des|est|et|pas|nous|une|du|dans|il|che|di|non|sono|não|uma|são|em|het|een|
        niet|wij|och|att|är|inte|nie|jest|się|ve|bir|için""",
    # What it claims
    "negation": r"""not|no|never|nothing|nobody|none|neither|nor|without|cannot|[a-z]{1,9}n['’]t|cant|wont|
        (?:do|does|did|is|are|was|should|must|would|could|has|have)nt|avoid|(?:steer|stay|keep) (?:clear|away)|stop(?:ped)?(?= \w+ing)|instead of|rather than|nicht|nie|niemals|kein\w*|nunca|jamás|sin|pas|jamais|
        não|non(?!-)|niet|nooit|не|нельзя|никогда|不|禁止|别|勿|没|ない|ません|않|금지""",
    "ban": r"""forbid\w*|prohibit\w*|bann?(?:ed|s)?|off[ -]limits|disallow\w*|ruled out|reject\w*|turned down|gone|
        verboten|prohibid\w+|interdit\w*""",
    "norm": r"""must|should|shall|always|never|only|ha(?:s|ve) to|required?s?|needs?|every|everywhere|from now on|
        going forward|by default|convention|rule|policy|wants?|planned|to-?do|requested|not yet|prefers?|expected""",
    "change": r"""mov(?:ed|ing)|switch\w*|replac\w+|migrat\w+|chang\w+|rais\w+|lower\w+|bump\w+|renam\w+|upgrad\w+|
        revers\w+|revert\w+|instead|no longer|any ?more|out of date|outdated|these days|back (?:on|to)|new \w+:|scrap\w*|
        as of|actually|from now on|after all""",
    "end": r"""no longer|any ?more|no more|gone|dead|over|done|fixed|resolved|solved|patched|lifted|remov\w+|delet\w+|
        drop\w*|forget|scrap\w*|revok\w+|retir\w+|obsolete|deprecated|cancel\w+|abandon\w+|killed|ditch\w*|stopped|ended|
        expired|(?:shut|switched|turned|tore|torn|ripped|took) (?:\w+ ){0,3}(?:down|off|out)|rid of|decommission\w*|
        sunset\w*|replac\w+|moved|switched|migrated|disregard|ignore|history|finished|closed|works now|went away|
        (?:not|n['’]t) (?:\w+ )?(?:apply|needed|true|hold|exist|matter)""",
    "lasting": r"still|stays?|remains?|(?:not|n['’]t) (?:\w+ ){0,2}yet",
    # How it is meant
    "question": r"""^(?:is|are|was|were|does|did|do (?:we|you|they|i)|should|would|could|shall|will|has|have (?:we|you)|
        can (?:we|i|it)|what|which|why|how|who|where (?:is|are|do|does))""",
    "open question": r"^(?:and )?(?:what(?! about| if)|which|why(?! not| don)|how(?! about)|who|where|when)",
    "rhetoric": r"""(?:did|have|do|had|was|is|are)n['’]?t (?:we|i|you|it|that)|how (?:many times|often)|you (?:do )?(?:know|
        reali[sz]e|remember|forg[eo]t)|(?:right|remember|yeah|ok|okay)(?=\?)|since when|why (?:would|on earth)|what part of|told you|
        (?:when|since|given|because) (?:we|our|the|all|every)|we (?:always|never|only|agreed|decided|don['’]?t)|
        (?:can|could) (?:we|you) (?:please |all |just )*(?:stop|always|never|not|agree)|why (?:\w+ ){1,8}(?:again|when)""",
    "supposition": r"""what if|suppose|supposing|imagine|hypothetical\w*|in theory|pretend|let['’]?s say|if (?:we|i) (?:ever|
        were|had|did)|(?:we|i)(?:['’]d| would) (?:probably|love)|maybe|perhaps|(?:we|i) might|we could|one day|some ?day|
        at some point|eventually|thinking (?:about|of)|wonder\w*|considering|toying|tempted|not sure|undecided|
        daydream\w*|thinking (?:out )?a?loud|just an idea|vielleicht|quizás?|tal vez|peut-être|也许|かもしれ""",
    "passing": r"""for (?:now|today|a (?:sec|second|minute|moment|bit)|this (?:one|run)|the moment)|(?:just )?this once|
        temporar\w+|right now|rn|brb|back in \d+|tonight|(?:gimme|give me|one) (?:a )?(?:sec|second|minute|moment)|hang on|hold on|
        ^i(?:['’]?m| am) (?:just )?\w+ing (?:at|to (?:get|grab)|off|out|now)|^i just \w+ed|at the moment""",
    "chatter": r"""^(?:the )?assistant|^(?:the )?(?:user|developer) (?:is (?:\w+ing|at|away|going|tired|back)|will be|has (?:to )?(?:left|go)|
        thank\w+|greet\w+|said|says|asked|apologi\w+|went|left)|(?:\d+|all) (?:\w+ )?tests? (?:\w+ )?(?:passed|pass|failed)|
        (?:is|are) (?:currently|still) (?:running|green|passing|waiting|in progress)""",
    "narration": r"""^(?:now |next,? |first,? )?(?:let me|i['’]ll (?:start|look|check|open|read|run|take)|i['’]m (?:going to|now)|
        looking|checking|running|reading|opening|starting)""",
    "request": r"""^(?:please |pls |now |also |and |ok,? )*(?:add|implement|build|create|write|make|migrate|move|port|set up|fix|
        remove|delete|rename|upgrade|update|convert|switch|enable|refactor|wire|replace|get|turn|encrypt|rewrite|split)|
        (?:can|could|would|will) you|i(?: want| need|['’]d like| would like)|we(?: need|['’]ll need| should add)|to-?do|
        some(?:one|body) (?:needs|should|has)|it(?:['’]d| would) be (?:nice|great|good)""",
    "completion": r"""^(?:i(?:['’]ve| have)? )?(?:\w{2,}ed|done|built|made|wrote|written|set|put|split|rewrote|rewritten)|
        now|done|in place|complete|implemented|tests? pass\w*|summary""",
    "setback": r"""(?:have|has|could|did|was|ca)n['’]t|cannot|could not|unable|nothing (?:was|is|has)|not yet|permission|
        denied|^noted|^(?:\w+ )?(?:failed|blocked|started|opened|filed)|rolled back|reverted""",
    "proposal": r"""i(?:['’]d| would)?(?: \w+ly)? (?:suggest|propose|recommend)|i['’]d|would(?! have)|(?:we|i|you) (?:could|might)|we should|
        i can|shall (?:i|we)|should (?:i|we)|let['’]?s|how about|what about|want me to|option \w|one option|alternatively|
        my (?:suggestion|proposal|recommendation)|ich würde|schlage vor|propongo|sugiero|je propose|建议|提案|ましょうか""",
    "consent": r"""no (?:objections?|problem|complaints|reason not)|can['’]?t (?:argue|hurt)|not (?:a )?bad|don['’]?t mind|
        sold|(?:but|so) (?:ok|okay|fine|yes|sure)|(?:see )?why not|^(?:ok(?:ay)?|k|ye(?:s|ah|p)?|ya|yup|sure|fine|good|great|right|cool|
        nice|perfect|please|agreed?|deal|ja|sí|si|vale|oui|да)|go (?:ahead|for it|on|with)|do (?:it|that|so)|make it so|
        sounds (?:good|right|fine|great)|works for me|good (?:idea|call|plan)|lgtm|ship it|approved?|proceed|continue|
        implement|let['’]?s|all good|perfect|love it|\+1|👍|好|可以|はい|お願い""",
    "refusal": r"""^(?:(?:hm+|oh|um+|eh|ugh|god|absolutely|definitely|please|wait|actually|sorry|thanks|but)\W+)*(?:no+|nope|nah|not|never|don['’]?t|do not|
        can['’]?t|nein|non|нет)|no thanks|forget (?:it|that)|drop it|skip (?:it|that)|(?:hard|i['’]ll) pass|veto\w*|absolutely not|(?:better|mejor|lieber|plutôt) (?:no|not|nicht|pas)|rather not|let['’]?s not|not (?:now|yet|worth|doing|going)|no way|overkill|
        too (?:much|risky|expensive|complex)|leave it|as it is|as is|stay(?:ing)? (?:put|with|on)|stick(?:ing)? (?:with|to)|
        keep (?:it|what|the current)|scra(?:p|tch) that|never ?mind|hold off|second thoughts?|不要|不行|不用|算了|いいえ|やめ""",
    "reserve": r"but|however|though|later|think about|chew|instead|rather|prefer|hm+|meh|too|[a-z]{1,9}n['’]t|no|not|dont|wont",
    "retreat": r"leav(?:e|ing)|keep(?:ing)?|instead|won['’]t|understood|fair enough|no change\w*|dropping|skipping",
    "accomplished": r"(?:was|were|ha(?:s|ve) been) (?:\w+ly )?\w+(?:ed|en|ilt)",
    "past": r"[a-z]{2,30}ed|was|were|been|did|had|went|got|made|took|built|wrote|chose|froze|set|put|cut|split|done|gone|is|are|now|yesterday|ago|last|already",
    "thanks": r"^(?:thanks?|thx|great|perfect|nice|cool|awesome|looks (?:good|great))[^.!?]*[.!]*$",
    "speaker": "user|human|developer|dev|customer|me|usuario|utilisateur|benutzer|nutzer|用户|ユーザー|пользователь",
    # What the built-in rules take for a standing statement
    "reminder": r"^(?:remember|note|keep in mind|bear in mind|for the record|for future reference)(?: that|(?=[:,]))",
    "rule": r"""^(?:(?:we|you) (?:must |should )?)?(?:always|never|don['’]?t ever|do not ever)|^(?:nunca|siempre|niemals)|
        must(?! (?:have been|be (?:some|an? (?:bug|typo)|the|why|wrong|missing)))|(?:not|never) (?:allowed|permitted)|
        (?:is|are) (?:forbidden|banned|prohibited|off[ -]limits|mandatory|reserved for)|ha(?:s|ve) to (?:stay|remain|keep)|
        (?:all|every|any) (?:\S+ ){1,6}(?:ha(?:s|ve) to|needs? (?:an?|to have)|goes|go (?:through|in|to|via))|
        (?:always|never|only ever) (?:use[sd]?|go(?:es)?|lives?|runs?|gets?|be|stored|deleted|\w+ed (?:in|by|as|through))|
        (?:rule|policy|convention|requirement)(?: (?:for|from|of|is) [\w ]{1,40})?(?=:)|(?:所有|一律).{0,200}(?:必须|禁止)""",
    "decision": r"""we(?:['’]ve| have)? (?:decided|agreed|chose|settled on|standardi[sz]ed|switched|moved|migrated|replaced)|
        we(?:['’]re| are) (?:going|sticking) with|we(?:['’]re| are) back (?:on|to)|from now on|from here on|going forward|
        we (?:only |don['’]?t |do not |no longer )?use|(?:is|are) (?:limited to|capped at|pinned)|
        (?:is|are|lives?|goes|go|use) .{0,300}(?:everywhere|in (?:all our|this (?:project|repo|codebase)))""",
    "personal": r"""^(?:i(?:['’]m| am) (?:allergic|vegan|vegetarian|married|\w+ years old)|i (?:live in|work (?:as|at|for)|prefer|always|never)|
        my (?:name|wife|husband|partner|son|daughter|birthday|dog|cat)(?:['’]s name)? is|call me)""",
    "aside": r"""^(?:i|i['’]\w+|my|it|it['’]?s|that|that['’]?s|(?:this|these|so) (?!project|repo|codebase|app)\w+|they|he|she|there|you never|you \w+ed|if i|when i)|
        (?:^always|^never) (?:\w+[^e]ed|the|an?|some\w*)|never (?:mind|seen|heard|thought|had|got|knew|been)|
        lunch|coffee|a break|(?:last|old|previous|other) (?:job|company|project|team)|
        used to|back (?:then|in the day)|says|said|lol|haha|today|tomorrow|by (?:\w+day|\d)|fails?|crash\w*|breaks|broken|
        (?:it|this|that|those|these|them|one|here)\W*$""",
}

OPPOSITES = [
    ("on|enabled?|enables", "off|disabled?|disables"),
    ("before", "after"),
    ("min|minimum|at least", "max|maximum|at most"),
    ("true", "false"),
    ("required|mandatory", "optional"),
    ("included?|includes", "excluded?|excludes"),
    ("sync|synchronous(?:ly)?", "async|asynchronous(?:ly)?"),
    ("public", "private"),
    (
        "over|above|(?:more|greater|larger|longer) than|(?<![-=])>=?(?= ?\\d)",
        "under|below|(?:less|fewer|smaller|shorter) than|<=?(?= ?\\d)",
    ),
    ("==", "!="),
    ("all|every", "some"),
]
UNITS = {
    **{unit: unit for unit in ("kb", "mb", "gb", "tb", "hz", "khz", "mhz", "px")},
    **dict.fromkeys(("ms", "millisecond"), "ms"),
    **dict.fromkeys(("s", "sec", "second"), "second"),
    **dict.fromkeys(("min", "minute"), "minute"),
    **dict.fromkeys(("h", "hr", "hour"), "hour"),
    **{unit: unit for unit in ("day", "week", "month", "year")},
}
# Words that a rewording adds or drops without changing what is claimed.
FILLER = (
    "always use used using project repo codebase team currently every get need required ever decided done"
)

# Words that formal writing adds to any statement, and that therefore need no source.
FRAMING = f"""{FILLER} include store handle prohibit allow permit ensure instead rather via within provide perform make
    keep define follow implement implementation configure apply remain reside support target cause prefer go put never user"""


@cache
def words(alternatives: str) -> re.Pattern[str]:
    """As whole words, in the scripts that put spaces between words."""
    edge = "[A-Za-zÀ-ɏЀ-ӿ0-9_]"
    joined = re.sub(r"\n\s*", "", alternatives)
    return re.compile(f"(?:(?<!{edge})|(?!{edge}))(?:{joined})(?:(?!{edge})|(?<!{edge}))", re.IGNORECASE)


def cue(name: str) -> re.Pattern[str]:
    return words(_TABLE[name])


def has(name: str, text: str) -> bool:
    return bool(cue(name).search(text.lstrip(" \n-*•>#\"'“")))
