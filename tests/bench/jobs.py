"""What the benchmark times."""

import gzip
import lzma
import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from itertools import cycle, groupby, islice
from pathlib import Path
from random import Random
from string import ascii_lowercase
from tempfile import mkdtemp

from huggingface_hub.constants import HF_HUB_CACHE

from extractor.metrics.bert.checkpoint import ENGLISH
from tests.bench.floor import reading_floor, tuning_floor
from tests.bench.measure import measure
from tests.meteor_support import find_real_meteor

BIN = Path(sys.executable).parent
EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "data"
HERE = Path(__file__).parent
THREAD_TARGET = "1.54x in wall time"  # 0.65 of the time on one thread
EIGHT_SYSTEMS = ("online-B", "kit", "lium", "lia-lig", "limsi", "rwth-huck", "online-A", "systran")


@dataclass(frozen=True)
class Job:
    """Both `command` and `peer` take a seed. The peer runs once, unless `repeats_peer`."""

    name: str
    command: Callable[[int], list]
    peer_name: str = ""
    peer: Callable[[int], list] | None = None
    repeats_peer: bool = False
    seeds: range = range(1, 6)
    target: str = ""
    preparation: list | None = None  # a command that runs first, and is not timed


def always(*words):
    """The words of a command that takes no seed."""
    return lambda _: list(words)


def ours(name, command, arguments, threads=1, **rest):
    """`arguments` takes a seed."""
    return Job(name, lambda seed: [BIN / command, *arguments(seed), "--threads", str(threads)], **rest)


def beside_moses(name, command, arguments):
    moses = os.environ.get("MOSES_BIN")
    peer = always(Path(moses).resolve() / command, *arguments(1)) if moses else None
    return ours(name, command, arguments, peer_name="Moses", peer=peer)


def beside_script(name, arguments, peer_name, script, *words, **rest):
    """A job of `multimert`, whose peer is a script in this folder."""
    peer = always(sys.executable, HERE / script, *words)
    return ours(name, "multimert", always(*arguments), peer_name=peer_name, peer=peer, **rest)


def on_two_threads(name, command, arguments, **rest):
    """The peer is the same job on one thread."""
    alone = ours(name, command, arguments).command
    return ours(
        f"{name}, two threads", command, arguments, 2, peer_name="one thread", peer=alone, repeats_peer=True, **rest
    )


@dataclass(frozen=True)
class Inputs:
    """The lists are N.gz in the folder, as the loop leaves them; N.f and N.s are their BLEU files."""

    folder: Path
    runs: range
    references: list[Path]
    start: Path
    one: str  # the name of the list that is extracted
    pooled: str
    test_list: Path
    test_references: list[Path]

    @property
    def data(self):
        """The folder of the other data sets."""
        return self.references[0].parent.parent

    @property
    def list(self):
        return f"{min(2, len(self.runs))}.gz"

    def unpack(self, archive):
        """In a process of its own, since a child's peak memory starts at its parent's."""
        measure(["tar", "xf", archive], self.folder)

    def extracting(self, metric, nbest=None):
        return ["-s", metric, "-r", ",".join(map(str, self.references)), "-n", nbest or self.list]

    def files(self, suffix=""):
        features, scores = (",".join(f"{run}.{kind}{suffix}" for run in self.runs) for kind in "fs")
        return ["-F", features, "-S", scores]


def prepare_inputs(data, folder):
    if data.is_dir():
        lists = [data / f"newstest2009.run{run}.nbest.xz" for run in range(1, 6)]
        dev = [data / "newstest2009.en"], data / "run5.init.opt", "run2", "runs 1-5"
        test = data / "newstest2011.bleu.nbest.xz", [data / "newstest2011.en"]
    else:
        lists = [EXAMPLE / "dev.nbest.xz"]
        dev = sorted(EXAMPLE.glob("dev.ref*")), EXAMPLE / "init.opt", "example", "example"
        test = EXAMPLE / "test.nbest.xz", sorted(EXAMPLE.glob("test.ref*"))
    inputs = Inputs(folder, range(1, len(lists) + 1), *dev, *test)
    for run, path in zip(inputs.runs, lists, strict=True):
        with lzma.open(path) as source, gzip.open(folder / f"{run}.gz", "wb", compresslevel=6) as target:
            shutil.copyfileobj(source, target)
        for metric, suffix in [("BLEU", ""), ("BLEU:1,TER:1", "2")]:
            files = ["-F", f"{run}.f{suffix}", "-S", f"{run}.s{suffix}"]
            measure([BIN / "extractor", *inputs.extracting(metric, f"{run}.gz"), *files], folder)
    return inputs


def extraction_jobs(inputs):
    for metric in ("BLEU", "TER", "WER", "CDER"):
        name, arguments = f"`extractor -s {metric}`, {inputs.one}", inputs.extracting(metric)
        yield beside_moses(name, "extractor", always(*arguments))
        if metric in ("BLEU", "TER"):
            yield on_two_threads(name, "extractor", always(*arguments))
    peer = always(sys.executable, HERE / "sacrebleu_chrf.py", inputs.list, *inputs.references)
    name = f"`extractor -s CHRF`, {inputs.one}"
    yield ours(name, "extractor", lambda _: inputs.extracting("CHRF"), peer_name="sacrebleu", peer=peer)


def correction_jobs(inputs):
    data = inputs.data / "jfleg"
    if data.is_dir():
        (inputs.folder / "jfleg").write_bytes(lzma.decompress((data / "dev.nbest.xz").read_bytes()))
        arguments = ["-s", "M2SCORER", "-d", "-r", data / "dev.m2", "-n", "jfleg"]
        yield beside_moses("`extractor -s M2SCORER`, JFLEG", "extractor", always(*arguments))


def meteor_jobs(inputs):
    """The jar gets the same pairs as plain files, which is its fastest way."""
    folder = find_real_meteor()
    if not folder:
        return
    with gzip.open(inputs.folder / inputs.list) as source:
        references = inputs.references[0].read_bytes().splitlines(keepends=True)
        with open(inputs.folder / "hyp", "wb") as hypotheses, open(inputs.folder / "ref", "wb") as paired:
            for sentence, text, _ in (line.split(b" ||| ", 2) for line in source):
                hypotheses.write(text + b"\n")
                paired.write(references[int(sentence)])
    arguments = ["-s", "METEOR", "-c", f"jar:{folder}", "-r", inputs.references[0], "-n", inputs.list]
    filling_cache = [BIN / "extractor", *arguments]
    jar = ["java", "-Xmx2G", "-jar", folder / "meteor-1.5.jar", "hyp", "ref", "-lower", "-t", "tune", "-q"]
    name, peer = f"`extractor -s METEOR`, {inputs.one}", shutil.which("java") and always(*jar)
    yield ours(
        name,
        "extractor",
        always(*arguments),
        peer_name="Meteor's jar",
        peer=peer,
        seeds=range(1, 4),
        preparation=filling_cache,
    )
    source, wordnets = inputs.references[0].with_suffix(".fr"), inputs.data / "wordnets"
    settings = f"jar:{folder},source:{source},wordnet:{wordnets},source_lang:fr"
    terp = [*inputs.extracting("TERP"), "-c", f"jar:{folder}"]
    yield ours(f"`extractor -s TERP`, {inputs.one}", "extractor", lambda _: terp, seeds=[1])
    for metric in ("RATATOUILLE", "RATATOUILLE++") if wordnets.is_dir() else ():
        name, words = (
            f"`extractor -s {metric}`, {inputs.one}, two threads",
            [*inputs.extracting(metric), "-c", settings],
        )
        yield ours(name, "extractor", always(*words), threads=2, seeds=range(1, 2))


def tuning_jobs(inputs):
    def mert(*options, suffix=""):
        return lambda seed: ["-d", "14", *options, "-r", str(seed), "--ifile", inputs.start, *inputs.files(suffix)]

    name, once = f"`mert -n 20`, {inputs.pooled}", range(1, 2)
    yield beside_moses(name, "mert", mert("-n", "20"))
    yield on_two_threads(name, "mert", mert("-n", "20"))
    yield on_two_threads(f"{name}, `BLEU:1,TER:1`", "mert", mert("-n", "20", suffix="2"))
    yield ours(f"`mert --steady`, {inputs.pooled}", "mert", mert("--steady"), seeds=once)
    yield ours(f"`mert --steady`, {inputs.pooled}, `BLEU:1,TER:1`", "mert", mert("--steady", suffix="2"), seeds=once)
    yield ours(f"`pro -w`, {inputs.pooled}", "pro", lambda _: ["-r1", "-w", "out", *inputs.files()], seeds=once)
    kbmira = ["-r1", "-d", inputs.start, "-o", "out", *inputs.files()]
    yield ours(f"`kbmira`, {inputs.pooled}", "kbmira", lambda _: kbmira, seeds=once)
    tune = ["tune", inputs.list, *(f"-r{path}" for path in inputs.references)]
    name = f"`multimert tune`, {inputs.one}"
    yield on_two_threads(name, "multimert", always(*tune), seeds=range(1, 4), target=THREAD_TARGET)
    yield ours(f"{name}, `tokenize:none`", "multimert", always(*tune, "-ctokenize:none"), seeds=once)
    yield ours(
        "`multimert tune`, 20,000 rows of 1,000 features",
        "multimert",
        always("tune", "wide", "-r", "wide.ref"),
        seeds=once,
        target="20 CPU s",
        preparation=[sys.executable, HERE / "wide_list.py", "wide", "wide.ref"],
    )


def consensus_jobs(inputs):
    """The first sentences' candidates, which repeat where the list has too few."""
    for metric, sentences, size in [("CHRF", 1000, 20), ("CHRF", 200, 128), ("CER", 200, 100)]:
        path, count = f"samples{size}", 0
        with gzip.open(inputs.folder / "1.gz") as source, open(inputs.folder / path, "wb") as samples:
            lists = groupby((line.split(b" ||| ") for line in source), key=lambda row: row[0])
            for _, rows in islice(lists, sentences):
                samples.writelines(islice(cycle(row[1].strip() + b"\n" for row in rows), size))
                count += 1
        name = f"`multimert rerank --mbr {metric}`, {count:,} sentences of {size} candidates"
        arguments = ["rerank", path, "--samples", str(size), "--mbr", metric]
        script = "mbr_peers.py", metric, path, str(size)
        if metric == "CER":
            yield beside_script(name, arguments, "RapidFuzz", *script, repeats_peer=True, target="0.77x")
        else:
            yield beside_script(name, arguments, "fastchrf", *script)
            yield ours(f"{name}, `--aggregate`", "multimert", always(*arguments, "--aggregate"))


def joined_systems(pair, path, count):
    """Writes so many lines of a pair's outputs, end to end and repeated if need be, and their references."""
    for suffix, sources in {".out": sorted(pair.glob("systems/*")), ".ref": [pair / "ref.txt"]}.items():
        lines = (line for source in cycle(sources) for line in source.read_bytes().split(b"\n")[:-1])
        with open(path.with_suffix(suffix), "wb") as file:
            file.writelines(line + b"\n" for line in islice(lines, count))


def scoring_jobs(inputs):
    """Raw text, of which tokenising is much of the work."""
    data = inputs.data / "wmt-outputs"
    if not data.is_dir():
        return
    inputs.unpack(data / "wmt15-from-english.tar.xz")
    joined_systems(inputs.folder / "wmt15" / "en-ru", inputs.folder / "ru", 28_000)
    name = "`multimert score -s BLEU`, 28,000 Russian lines"
    arguments = "score", "ru.out", "-r", "ru.ref", "-s", "BLEU"
    script = "score_peers.py", "BLEU", "ru.out", "ru.ref"
    yield beside_script(name, arguments, "bleuscore", *script, repeats_peer=True, target="2x")

    joined_systems(data / "wmt11" / "fr-en", inputs.folder / "en", 100_000)
    name = "`multimert score -s BLEU`, 100,000 English lines"
    arguments = "score", "en.out", "-r", "en.ref", "-s", "BLEU"
    plain = ours(name, "multimert", always(*arguments, "-c", "tokenize:none")).command
    yield ours(
        name,
        "multimert",
        always(*arguments),
        peer_name="`tokenize:none`",
        peer=plain,
        repeats_peer=True,
        target="0.59x",
    )


def comparison_jobs(inputs):
    archive = inputs.data / "wmt-outputs" / "wmt24.tar.xz"
    if not archive.is_file():
        return
    inputs.unpack(archive)
    pair = inputs.folder / "wmt24" / "en-zh"
    systems = sorted(pair.glob("systems/*"))
    options = "-r", pair / "ref.txt", "-s", "BLEU,CHRF", "-l", "en-zh"
    peer = always(
        BIN / "sacrebleu",
        pair / "ref.txt",
        "-i",
        *systems[:3],
        "-m",
        "bleu",
        "chrf",
        "-l",
        "en-zh",
        "-f",
        "text",
        "--paired-ar",
    )
    name = "`multimert compare`, 3 of WMT24's systems"
    yield ours(name, "multimert", always("compare", *systems[:3], *options), peer_name="sacrebleu", peer=peer)
    for name, more in {"`multimert compare`": (), "`multimert compare --all`": ("--all",)}.items():
        arguments = always("compare", *systems, *options, *more)
        yield on_two_threads(
            f"{name}, {len(systems)} systems", "multimert", arguments, seeds=range(1, 4), target=THREAD_TARGET
        )


def combination_jobs(inputs):
    """WMT11's systems: the first 2,000 lines tune, and the next 1,000 are combined."""
    data = inputs.data / "wmt-outputs" / "wmt11" / "fr-en"
    if not data.is_dir():
        return
    others = sorted(path.name for path in (data / "systems").iterdir() if path.name not in EIGHT_SYSTEMS)
    systems = [*EIGHT_SYSTEMS, *others]
    for part, lines in {"dev": slice(2000), "test": slice(2000, 3000)}.items():
        (inputs.folder / part).mkdir()
        for path in [data / "ref.txt", *(data / "systems" / name for name in systems)]:
            (inputs.folder / part / path.name).write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[lines]))

    def job(name, *arguments, threads=2):
        return ours(f"`multimert combine {name}", "multimert", lambda _: ["combine", *arguments], threads, seeds=[1])

    for form in ("none", "unigram"):
        training = (
            "train",
            *(f"dev/{name}" for name in EIGHT_SYSTEMS),
            "-r",
            "dev/ref.txt",
            "--voting",
            form,
            "-o",
            form,
        )
        yield job(f"train --voting {form}`, 8 systems, 2,000 sentences, two threads", *training)
        applying = "apply", form, *(f"test/{name}" for name in EIGHT_SYSTEMS)
        yield job("apply` with that model, 1,000 sentences, two threads", *applying)
    for count in (6, 12, 24):
        files = (f"test/{name}" for name in systems[:count])
        yield job(f"vote`, {count} systems, 1,000 sentences", "vote", *files, threads=1)


def alignment_jobs(inputs):
    """LibriSpeech's test_other as plain lines, without the one of a single letter, which jiwer's command would drop."""
    archive = inputs.data / "librispeech.tar.xz"
    if not archive.is_file():
        return
    inputs.unpack(archive)
    paths = (inputs.folder / "librispeech" / name for name in ("test_other.text", "test_other/1best_recog/text"))
    sides = ([line.partition(" ")[2] for line in sorted(path.read_text().splitlines())] for path in paths)
    pairs = [pair for pair in zip(*sides, strict=True) if min(map(len, pair)) > 1]
    for name, lines in zip(("speech.ref", "speech.out"), zip(*pairs, strict=True), strict=True):
        (inputs.folder / name).write_text("".join(f"{line}\n" for line in lines))
    peer = always(BIN / "jiwer", "-r", "speech.ref", "-h", "speech.out", "--align")
    for option in ("--align", "--errors 10"):
        name = f"`multimert score -s WER {option}`, LibriSpeech's test_other"
        arguments = always("score", "speech.out", "-r", "speech.ref", "-s", "WER", *option.split())
        yield ours(name, "multimert", arguments, peer_name="`jiwer --align`", peer=peer, repeats_peer=True, target="1x")


def recording_jobs(inputs):
    """Whole earnings calls; those again as one line of over 100,000 words; and the hardest search there is."""
    archive, random = inputs.data / "earnings21.tar.xz", Random(1)
    if not archive.is_file():
        return
    inputs.unpack(archive)
    calls = sorted((inputs.folder / "earnings21" / "systems").iterdir())
    output, reference = "earnings21/systems/amazon", "earnings21/ref"
    scoring = "score", output, "-r", reference, "-c", "normalize:english", "-s"
    name = "`multimert score -s WER -c normalize:english`, 11 calls"
    script = "score_peers.py", "WER", output, reference
    yield beside_script(name, [*scoring, "WER"], "jiwer", *script, repeats_peer=True, target="0.83x")
    yield ours(name.replace("WER", "WER,CER"), "multimert", always(*scoring, "WER,CER"))
    for path in calls:
        texts = [line.partition(" ")[2] for line in sorted(path.read_text().splitlines())]
        (inputs.folder / f"long.{path.name}").write_text(" ".join([*texts, *texts[:4]]) + "\n")
    for system in range(32):
        lines = (" ".join("".join(random.choices(ascii_lowercase, k=6)) for _ in range(250)) + "\n" for _ in range(4))
        (inputs.folder / f"unrelated.{system}").write_text("".join(lines))
    for name, files in {
        "7 recognisers on 11 calls": calls,
        "7 lines of 100,000 words": [f"long.{path.name}" for path in calls],
        "32 unrelated systems, 4 lines of 250 words": [f"unrelated.{system}" for system in range(32)],
    }.items():
        arguments = ["combine", "vote", *files, "-c", "case:false,normalize:nopunct"]
        yield ours(
            f"`multimert combine vote`, {name}, two threads",
            "multimert",
            always(*arguments),
            2,
            seeds=[1],
        )


def discourse_jobs(inputs):
    """Distinct sentences, with an empty cache each time."""
    count = len((inputs.folder / "firsts").read_bytes().splitlines())
    caches = (f"XDG_CACHE_HOME={inputs.folder}/cache{run}" for run in range(99))
    for threads in "12" if find_spec("en_core_web_sm") else ():
        arguments = ["-s", "DISCOTK-LIGHT", "-C", "firsts", "-R", inputs.test_references[0], "--threads", threads]
        name = f"`evaluator -s DISCOTK-LIGHT`, {count:,} lines and their references, `--threads {threads}`"
        yield Job(name, lambda _, words=arguments: ["env", next(caches), BIN / "evaluator", *words], seeds=[1])


def encoder_jobs(inputs):
    """With an empty cache each time. BERT_SCORE_PYTHON names a Python that has the package bert-score."""
    data = inputs.data / "wmt-outputs" / "wmt11" / "fr-en"
    if not data.is_dir():
        return
    for name, path in {"bert.out": data / "systems" / "kit", "bert.ref": data / "ref.txt"}.items():
        (inputs.folder / name).write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:1000]))
    with gzip.open(inputs.folder / "1.gz") as source, open(inputs.folder / "bert.nbest", "wb") as lists:
        for _, rows in islice(groupby(source, key=lambda line: line.split()[0]), 1000):
            lists.writelines(islice({row.split(b" ||| ")[1]: row for row in rows}.values(), 20))
    (inputs.folder / "bert.nbest.ref").write_bytes(
        b"".join(inputs.references[0].read_bytes().splitlines(keepends=True)[:1000])
    )

    def job(name, *arguments, **rest):
        def command(_):
            cache = f"XDG_CACHE_HOME={mkdtemp(dir=inputs.folder)}"
            return ["env", f"HF_HUB_CACHE={HF_HUB_CACHE}", cache, BIN / "multimert", *arguments, "--threads", "2"]

        return Job(f"{name}, two threads", command, **rest)

    python, script = os.environ.get("BERT_SCORE_PYTHON"), HERE / "bert_score_peer.py"
    peer = {"peer_name": "bert-score", "peer": python and always(python, script, ENGLISH, "9", "bert.out", "bert.ref")}
    scoring = "score", "bert.out", "-r", "bert.ref", "-s", "BERTSCORE"
    yield job("`multimert score -s BERTSCORE`, 1,000 lines", *scoring, **peer, seeds=range(1, 4))
    yield job("`multimert score -s BERTSCORE -c quantize:true`", *scoring, "-c", "quantize:true", seeds=[1])
    tuning = "tune", "bert.nbest", "-r", "bert.nbest.ref", "-s", "RATATOUILLE-BERT"
    yield job("`multimert tune -s RATATOUILLE-BERT`, 1,000 sentences of 20", *tuning, seeds=[1])


def evaluation_job(inputs):
    with lzma.open(inputs.test_list) as source:
        rows = (line.split(b" ||| ") for line in source)
        firsts = [next(of_sentence)[1].strip() + b"\n" for _, of_sentence in groupby(rows, key=lambda row: row[0])]
    (inputs.folder / "firsts").write_bytes(b"".join(firsts))
    arguments = ["-s", "TER", "-C", "firsts", "-R", ",".join(map(str, inputs.test_references))]
    peer = always(BIN / "sacrebleu", *inputs.test_references, "-i", "firsts", "-m", "ter", "--ter-case-sensitive")
    name = f"`evaluator -s TER`, {len(firsts):,} lines"
    return ours(name, "evaluator", always(*arguments), peer_name="sacrebleu", peer=peer)


def start_up_jobs(inputs):
    with gzip.open(inputs.folder / inputs.list) as source:
        lines = [
            line
            for _, of_sentence in islice(groupby(source, key=lambda line: line.split()[0]), 3)
            for line in of_sentence
        ]
    (inputs.folder / "three").write_bytes(b"".join(lines))
    with open(inputs.references[0], "rb") as source:
        (inputs.folder / "three.ref").write_bytes(b"".join(islice(source, 3)))
    extract, files = ["-r", "three.ref", "-n", "three"], ["-F", "three.f", "-S", "three.s"]
    measure([BIN / "extractor", *extract, *files], inputs.folder)
    often = range(1, 21)
    yield Job('`python -c "import numpy"`', lambda _: [sys.executable, "-c", "import numpy"], seeds=often)
    yield ours("`extractor`, three sentences", "extractor", lambda _: extract, seeds=often)
    yield ours("`mert`, three sentences", "mert", lambda _: ["-r1", "-i", inputs.start, *files], seeds=often)


def floor_jobs(inputs):
    yield Job(f"floor of `extractor`, {inputs.one}", lambda _: reading_floor(inputs.list))
    arguments, paths = ["-n20", "-i", inputs.start, *inputs.files()], ",".join(inputs.files()[1::2]).split(",")
    yield Job(
        f"floor of `mert -n 20`, {inputs.pooled}",
        cache(lambda seed: tuning_floor([*arguments, f"-r{seed}"], paths, inputs.folder)),
    )


def prepare_jobs(data, folder):
    inputs = prepare_inputs(data, folder)
    return [
        *extraction_jobs(inputs),
        *correction_jobs(inputs),
        *meteor_jobs(inputs),
        *tuning_jobs(inputs),
        *consensus_jobs(inputs),
        *scoring_jobs(inputs),
        *comparison_jobs(inputs),
        *combination_jobs(inputs),
        *recording_jobs(inputs),
        *alignment_jobs(inputs),
        evaluation_job(inputs),
        *discourse_jobs(inputs),
        *encoder_jobs(inputs),
        *start_up_jobs(inputs),
        *floor_jobs(inputs),
    ]
