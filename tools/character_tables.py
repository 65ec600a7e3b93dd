"""Write the scanner's character tables from Python's Unicode database.

Saved models depend on how text is cut, so a change in the output needs a new scanner version.
The tables that ship were made with Unicode 14.0 (Python 3.11).
"""

import html
import html.entities
import unicodedata

import numpy as np

from overtone.text import characters as ch

UNSPACED_SCRIPTS = (
    *("CJK ", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "BOPOMOFO", "YI "),
    *("THAI ", "LAO ", "KHMER ", "MYANMAR ", "TAI ", "NEW TAI "),
)
LOOKALIKES = dict.fromkeys("’‘ʼ´׳\x91\x92", "'") | dict.fromkeys("“”„״\x93\x94", '"')


def kind_of(character: str) -> int:
    category, name = unicodedata.category(character), unicodedata.name(character, "")
    if category[0] == "Z" or category in ("Cc", "Cs") or name == "ZERO WIDTH SPACE":
        return ch.SPACE
    if category == "Cf" or name.startswith(("VARIATION SELECTOR", "EMOJI MODIFIER", "ARABIC TATW")):
        return ch.IGNORED
    if name.startswith("REGIONAL INDICATOR"):
        return ch.FLAG
    if category[0] == "M":
        return ch.MARK
    if category[0] in "LN":
        return ch.SOLO if name.startswith(UNSPACED_SCRIPTS) and category != "Nd" else ch.LETTER
    # Unassigned code points stand alone too: most that get assigned are emoji or ideographs.
    return ch.SOLO if category in ("So", "Cn", "Co") else ch.PUNCTUATION


def plain_form(character: str) -> str:
    """The compatibility form (Ａ is A, ﬁ is fi) where it stays one token, else the canonical."""
    canonical = unicodedata.normalize("NFD", LOOKALIKES.get(character, character))
    base, marks = canonical[0], canonical[1:]
    compatible = unicodedata.normalize("NFKD", base)
    kinds = [kind_of(part) for part in compatible]
    one_word = kind_of(base) == ch.LETTER and set(kinds) <= {ch.LETTER, ch.MARK}
    one_character = kinds[0] != ch.SPACE and set(kinds[1:]) <= {ch.MARK}
    if one_word or one_character:
        return LOOKALIKES.get(compatible, compatible) + marks
    return canonical


def fold(character: str) -> str:
    """Marks stay marks: the Greek iota subscript would fold to a letter, and escape ordering."""
    return character if unicodedata.combining(character) else character.casefold()


def entity_key(name: str) -> int:
    key = 0
    for byte in name.encode():
        key = (key * ch.ENTITY_BASE + byte) % 2**64
    return key - 2**64 * (key >= 2**63)


def main() -> None:
    traits = np.zeros((0x110000, 4), np.uint16)
    expansions, starts = [0], {}
    for code in range(0x110000):
        character = chr(code)
        plain = plain_form(character)
        folded = unicodedata.normalize("NFD", "".join(map(fold, plain)))
        traits[code, ch.KIND] = kind_of(plain[0])
        traits[code, ch.MARK_ORDER] = unicodedata.combining(character)
        for column, form in ((ch.PLAIN, plain), (ch.FOLDED, folded)):
            if form != character:
                if form not in starts:
                    starts[form] = len(expansions)
                    expansions += [*map(ord, form), 0]
                traits[code, column] = starts[form]
    distinct, blocks = np.unique(traits.reshape(-1, 256, 4), axis=0, return_inverse=True)
    entities = sorted(
        (entity_key(name[:-1]), ord(text))
        for name, text in html.entities.html5.items()
        if name.endswith(";") and len(text) == 1
    )
    tables = ch.Tables(
        blocks=blocks.astype(np.uint16),
        traits=distinct,
        expansions=np.array(expansions, np.int32),
        entity_keys=np.array([key for key, _ in entities], np.int64),
        entity_codes=np.array([code for _, code in entities], np.int32),
        windows_codes=np.array([ord(html.unescape(f"&#{n};")) for n in range(128, 160)], np.int32),
    )
    np.savez_compressed(ch.TABLES_FILE, **tables._asdict())


if __name__ == "__main__":
    main()
