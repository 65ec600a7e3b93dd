"""scikit-learn's pipelines, with the n-grams and the estimators' settings of our families."""

from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from benchmarks.contenders.svm import Svm, words_of
from benchmarks.datasets import Examples
from benchmarks.isolation import THREADS


class NaiveBayes(Svm):
    def fit(self, examples: Examples) -> None:
        counts = CountVectorizer(ngram_range=(1, 2), min_df=2, **words_of(examples))
        self.model = make_pipeline(counts, MultinomialNB()).fit(*examples.pair)


class Forest(Svm):
    def fit(self, examples: Examples) -> None:
        forest = RandomForestClassifier(n_jobs=THREADS, random_state=0)
        self.model = make_pipeline(
            CountVectorizer(binary=True, min_df=2, **words_of(examples)), forest
        ).fit(*examples.pair)
