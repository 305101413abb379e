"""Two-class shifts between collections of text, as bags of words."""

import json
import re

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer


def lines(path):
    return path.read_text("latin-1").splitlines()


def reviews(positive, negative, length, seed, count=1600):
    """Documents of a few distinct sentences, of which a fifth take the other side."""
    rng = np.random.default_rng(seed)
    pools = [list(rng.permutation(np.array(side, dtype=object))) for side in (negative, positive)]
    texts, labels = [], []
    while len(texts) < count and min(map(len, pools)) > 4 * length:
        labels.append(len(texts) % 2)
        sides = labels[-1] ^ (rng.random(min(1 + rng.poisson(length - 1), 4 * length)) < 0.2)
        texts.append(" ".join(pools[side].pop() for side in sides.astype(int)))
    return texts, np.array(labels)


def sentiment_domains(corpora):
    films = sorted(corpora.glob("movie_reviews/*/*.txt"))
    marked = [
        line for path in sorted(corpora.glob("product_reviews_?/*.txt")) for line in lines(path)
    ]
    sentences = {
        "critics": [lines(corpora / f"sentence_polarity/rt-polarity.{s}") for s in ("pos", "neg")],
        "gadgets": [
            [line.split("##")[-1] for line in marked if f"[{sign}" in line] for sign in "+-"
        ],
        "verdicts": [
            [re.sub("<.*?>", "", line) for line in lines(corpora / f"pros_cons/Integrated{s}.txt")]
            for s in ("Pros", "Cons")
        ],
        "tweets": [
            [
                json.loads(line)["text"]
                for line in lines(corpora / f"twitter_samples/{s}_tweets.json")
            ]
            for s in ("positive", "negative")
        ],
    }
    lengths = {"critics": 6, "gadgets": 4, "verdicts": 5, "tweets": 6}
    domains = {name: reviews(*sides, lengths[name], 0) for name, sides in sentences.items()}
    domains["films"] = (
        [path.read_text("latin-1") for path in films],
        np.array([path.parent.name == "pos" for path in films], dtype=int),
    )
    return domains


def news(corpora, *classes):
    """Reuters stories, with each class made of the topics given."""
    stories = [line.split() for line in lines(corpora / "reuters/cats.txt")]
    texts, labels = [], []
    for label, topics in enumerate(classes):
        names = [name for name, *tags in stories if set(tags) & set(topics.split())][:500]
        texts += [(corpora / "reuters" / name).read_text("latin-1") for name in names]
        labels += [label] * len(names)
    return texts, np.array(labels)


def bags(source, target, vectorizer):
    X = vectorizer.fit_transform(source[0] + target[0]).toarray()
    return (X[: len(source[1])], source[1]), (X[len(source[1]) :], target[1])


def news_domains(corpora):
    """Farming or minerals against finance, with other topics on each side of the shift."""
    return {
        "grain": news(corpora, "wheat corn", "interest money-supply"),
        "crops": news(corpora, "sugar coffee cocoa soybean", "gnp cpi bop reserves dlr"),
        "oil": news(corpora, "crude", "money-fx"),
        "metal": news(corpora, "gold copper alum iron-steel nat-gas", "trade jobs"),
    }


def text_shifts(domains, topics):
    for part, source, target, width in [
        ("tune", "films", "critics", 400),
        ("tune", "critics", "films", 1000),
        ("tune", "verdicts", "gadgets", 400),
        ("tune", "gadgets", "verdicts", 400),
        ("tune", "critics", "gadgets", 400),
        ("tune", "tweets", "verdicts", 1000),
        ("tune", "verdicts", "films", 400),
        ("held", "critics", "verdicts", 400),
        ("held", "films", "gadgets", 1000),
        ("held", "gadgets", "critics", 400),
        ("held", "verdicts", "tweets", 400),
        ("held", "critics", "films", 400),
    ]:
        counts = CountVectorizer(max_features=width, ngram_range=(1, 2 if width > 400 else 1))
        yield part, "words", f"{source}-{target}", *bags(domains[source], domains[target], counts)
    for part, source, target in [
        ("tune", "grain", "crops"),
        ("tune", "oil", "metal"),
        ("held", "metal", "grain"),
    ]:
        weights = TfidfVectorizer(max_features=800, stop_words="english")
        yield part, "words", f"{source}-{target}", *bags(topics[source], topics[target], weights)
