"""What mert-moses.multi.pl does: it sets up or resumes a work folder, and runs the loop there on a decoder program."""

import os

from extractor.errors import InputError
from extractor.io.log import SILENT, Log
from extractor.parallel.clusters import open_cluster
from extractor.parallel.threads import Workers
from mert.loop.features import FeatureList
from mert.loop.history import MOSES_SCHEDULE
from mert.loop.loop import Loop, LoopResult
from mert.moses.lexical_model import LABEL
from mert.moses.weight_files import format_weights
from mert.work_folder.configs import ConfigWriter, Origin
from mert.work_folder.decoder import FolderDecoder
from mert.work_folder.files import DRAFT_CONFIG, FINAL_CONFIG
from mert.work_folder.graph_decoder import FolderGraphDecoder
from mert.work_folder.settings import LoopSettings
from mert.work_folder.setup import Setup


def run_loop(settings: LoopSettings, log: Log = SILENT) -> LoopResult:
    """Tunes, or goes on tuning. Whatever can be checked is checked before the first decoding."""
    with Workers(settings.threads) as workers, open_cluster(settings.jobs or 1, settings.scheduler, log) as cluster:
        setup = Setup(settings, workers, log)
        folder = setup.folder
        history = setup.history
        with folder.locked():
            features = setup.prepare()
            log.say(f"Tuning {history.objective} in {folder.path} with the seed {history.seed}")
            log.say(f"The references are {', '.join(settings.references)}")
            _say_where_shards_run(settings, log)
            sparse_names = history.weights[0].sparse
            configs = ConfigWriter(setup.program.switches, features, sparse_names, folder, setup.corpus.path)
            decoder = FolderDecoder(setup.program, features, configs, setup.corpus, setup.scorer, history, cluster)
            sentences = setup.corpus.sentence_count
            graphs = FolderGraphDecoder(decoder, setup.graph_layout) if setup.graph_layout else None
            plan = setup.plan_for(features)
            loop = Loop(decoder, history.objective, setup.scorer, sentences, plan, history, log, graphs)
            history.start_clock()
            try:
                result = loop.run()
            except InputError as error:
                if error.path == folder.packed_list(history.finished + 1):
                    decoder.forget(history.finished + 1)  # so that --continue decodes again, once the decoder is mended
                raise
            history.write_progress()
            if history.ending:  # a loop at its cap may be continued
                folder.remove_graphs()
            if history.schedule != MOSES_SCHEDULE:
                history.write_weights(result.weights, "weights.txt")
            if setup.settings.lexical:
                from mert.loop.lexical import with_lexical_feature  # the tuner is slow to import

                result = with_lexical_feature(loop, result)
            _write_result(result, setup, configs)
            if switches := configs.left_out():
                log.say(f"No moses.ini can hold {switches}, so give the decoder that on its command line")
            if history.ending:
                runs = history.finished + (2 if graphs else 1)  # after a check, the next run only makes new graphs
                log.say(f"To go on anyway, add --continue --minimum-iterations {runs} or more")
            log.say(f"Wrote {folder / FINAL_CONFIG}: {result.note}")
            return result


def _say_where_shards_run(settings: LoopSettings, log: Log) -> None:
    """Moses' script would submit them with `qsub`, and the experiment manager relies on that."""
    if settings.is_sharded and not (settings.launcher or settings.scheduler):
        advice = "To submit them with qsub, add --queue-flags=FLAGS, which may be empty; for other grids, --launcher"
        log.say(f"All {settings.jobs} parts of the input are decoded on this machine. {advice}")


def _write_result(result: LoopResult, setup: Setup, configs: ConfigWriter) -> None:
    """Writes moses.ini, but gives it that name only once the decoder has loaded it."""
    draft = setup.folder / DRAFT_CONFIG
    names = result.feature_names
    configs.write(setup.ini, result.weights, Origin(result.note, result.run, result.score), DRAFT_CONFIG)
    if result.word_values:
        configs.add_lexical_model(result, setup.settings, DRAFT_CONFIG)
        names += (f"{LABEL}_0",)
    try:
        shown = FeatureList.parse(setup.program.show_weights(draft).answer.splitlines())
    except InputError as error:
        raise InputError(f"the result does not load; mend CONFIG, and pass --continue: {error}", draft) from None
    if sorted(shown.names) != sorted(names):
        cause = f"the result has the features {' '.join(shown.names)}, but {' '.join(names)} were tuned"
        raise InputError(cause, draft)
    if result.word_values:  # all weights were tuned again, and the word penalty has taken the model's offset
        dense = shown.start[[shown.names.index(name) for name in names]]
        setup.folder.write(f"{format_weights(dense)}\n", "weights.txt")
    os.replace(draft, setup.folder / FINAL_CONFIG)
