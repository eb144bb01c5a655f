from fgraph.learners.rules.base import BaseLearner

__all__ = ["BaseLearner"]
