"""What people call their text and label columns."""

import re
import unicodedata

_TEXT = """text texts review reviews comment comments body content sentence tweet message utterance
phrase post description response answer question document feedback verbatim opinion texte texto
testo tekst commentaire comentario kommentar avis текст отзыв 文本 评论 内容 テキスト טקסט"""
_LABEL = """label labels sentiment class category categories target polarity rating stars star score
emotion emotions intent topic tag tags cats overall y liked recommended feedback note bewertung
etiqueta sentimiento оценка 标签 情感 ラベル"""
TEXT_WORDS, LABEL_WORDS = frozenset(_TEXT.split()), frozenset(_LABEL.split())
_ONLY_ALONE = frozenset(["score", "y", "note", "overall", "liked"])  # too common inside other names
# With one of these, a name is about the text or the label, and is not it: review_id, label_date.
_ABOUT = "id date time url count length title author confidence predicted reply"
_ASIDE = frozenset(_ABOUT.split())


def plain(name: str) -> str:
    """A name without its case, padding and Unicode variants."""
    return unicodedata.normalize("NFKC", name).strip().casefold()


def is_called(name: str, words: frozenset[str]) -> bool:
    """Whether a name such as "Review Text", "reviewText" or "star_rating" has one of the words."""
    parts = _parts(name)
    telling = words if len(parts) == 1 else words - _ONLY_ALONE
    return len(parts) <= 3 and not telling.isdisjoint(parts) and _ASIDE.isdisjoint(parts)


def is_made_of(name: str, words: frozenset[str]) -> bool:
    return bool(parts := _parts(name)) and len(parts) <= 3 and words.issuperset(parts)


def _parts(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", plain(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))
