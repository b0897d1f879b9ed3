from typing import TYPE_CHECKING

from bayes.cli.command import Topic, command
from bayes.cli.loglik import LogLikelihoods, Transpose, draw_paths
from bayes.cli.tables import Dialect, Files

if TYPE_CHECKING:
    from bayes.report.answer import Answer


@command(Topic.BY_HAND, r"printf 'a,b\n-1.2,-2\n-1.5,-2.4\n-0.9,-2.1\n' | bayes waic")
def waic(dialect: Dialect, files: Files = None, transpose: Transpose = False) -> "Answer":
    """WAIC, from each draw's log likelihood of each observation.

    A row is a draw and a column an observation; several files are several chains. If any columns are named
    log_lik…, only they count.
    """
    from bayes.report.waic import waic_answer

    result, source = LogLikelihoods(dialect, draw_paths(dialect, files, "log likelihoods"), transpose).waic()
    return waic_answer(result, source)
