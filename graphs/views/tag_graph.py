"""The graph of part-of-speech tags, joined by positive PMI and pooled by TF-IDF."""

from scipy.sparse import csr_array

from graphs.resources.english import TAGGER_NAME, load_tagger
from graphs.support import MissingResourceError
from graphs.support.parallel import map_texts
from graphs.views.cache import stage_key
from graphs.views.graph import GraphView, PmiParameters
from graphs.views.tokens import Stage, distinct, joined
from graphs.views.view import Need, Texts

__all__ = ["TagGraph"]


class TagGraph(GraphView[PmiParameters]):
    """Its nodes are one-hot."""

    name = "tag"
    parameters = PmiParameters
    knows_any_text = True

    def cache_key(self, corpus: Texts) -> str:
        return stage_key(self.name, self._token_keys(corpus), self.params.pmi_window)

    def needs(self) -> list[Need]:
        return [*super().needs(), (TAGGER_NAME, {"pos_graph": False})]

    def build(self, corpus: Texts) -> None:
        tags = joined(map(_tagged, self.params.token_stages(corpus)))
        self.terms = distinct(tags)
        self._join_by_pmi(tags, self.params.pmi_window, neighbours=0)

    def _prepare_pooling(self) -> None:
        super()._prepare_pooling()
        try:
            self._tag = load_tagger()
        except MissingResourceError as error:
            cause = error.__cause__ or error
            raise MissingResourceError(f"This classifier needs NLTK's part-of-speech tagger: {cause}") from error

    def _pool(self, tokens: list[list[str]]) -> csr_array:
        return super()._pool([self._tag(text) for text in tokens])


def _tagged(tokens: Stage) -> Stage:
    key = stage_key("tags", tokens.key)
    return Stage(key, lambda: map_texts("Tagging", load_tagger(), tokens.column().to_pylist()))
