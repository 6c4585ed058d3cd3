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
EIGHT_SYSTEMS = ("online-B", "kit", "lium", "lia-lig", "limsi", "rwth-huck", "online-A", "systran")


@dataclass(frozen=True)
class Job:
    name: str
    command: Callable[[int], list]  # from a seed
    peer_name: str = ""
    peer: list | None = None
    seeds: range = range(1, 6)


def ours(name, command, arguments, threads=1, **rest):
    """`arguments` takes a seed."""
    return Job(name, lambda seed: [BIN / command, *arguments(seed), "--threads", str(threads)], **rest)


def beside_moses(name, command, arguments):
    moses = os.environ.get("MOSES_BIN")
    peer = [Path(moses).resolve() / command, *arguments(1)] if moses else None
    return ours(name, command, arguments, peer_name="Moses", peer=peer)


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
    def list(self):
        return f"{min(2, len(self.runs))}.gz"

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
        yield beside_moses(name, "extractor", lambda _, arguments=arguments: arguments)
        if metric in ("BLEU", "TER"):
            yield ours(f"{name}, two threads", "extractor", lambda _, arguments=arguments: arguments, threads=2)
    peer = [sys.executable, Path(__file__).with_name("sacrebleu_chrf.py"), inputs.list, *inputs.references]
    name = f"`extractor -s CHRF`, {inputs.one}"
    yield ours(name, "extractor", lambda _: inputs.extracting("CHRF"), peer_name="sacrebleu", peer=peer)


def correction_jobs(inputs):
    data = inputs.references[0].parent.parent / "jfleg"
    if data.is_dir():
        (inputs.folder / "jfleg").write_bytes(lzma.decompress((data / "dev.nbest.xz").read_bytes()))
        arguments = ["-s", "M2SCORER", "-d", "-r", data / "dev.m2", "-n", "jfleg"]
        yield beside_moses("`extractor -s M2SCORER`, JFLEG", "extractor", lambda _: arguments)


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
    measure([BIN / "extractor", *arguments], inputs.folder)  # fills the cache
    jar = ["java", "-Xmx2G", "-jar", folder / "meteor-1.5.jar", "hyp", "ref", "-lower", "-t", "tune", "-q"]
    name, peer = f"`extractor -s METEOR`, {inputs.one}", shutil.which("java") and jar
    yield ours(name, "extractor", lambda _: arguments, peer_name="Meteor's jar", peer=peer, seeds=range(1, 4))
    source, wordnets = inputs.references[0].with_suffix(".fr"), inputs.references[0].parent.parent / "wordnets"
    settings = f"jar:{folder},source:{source},wordnet:{wordnets},source_lang:fr"
    terp = [*inputs.extracting("TERP"), "-c", f"jar:{folder}"]
    yield ours(f"`extractor -s TERP`, {inputs.one}", "extractor", lambda _: terp, seeds=[1])
    for metric in ("RATATOUILLE", "RATATOUILLE++") if wordnets.is_dir() else ():
        name, words = (
            f"`extractor -s {metric}`, {inputs.one}, two threads",
            [*inputs.extracting(metric), "-c", settings],
        )
        yield ours(name, "extractor", lambda _, words=words: words, threads=2, seeds=range(1, 2))


def tuning_jobs(inputs):
    def mert(*options, suffix=""):
        return lambda seed: ["-d", "14", *options, "-r", str(seed), "--ifile", inputs.start, *inputs.files(suffix)]

    name, once = f"`mert -n 20`, {inputs.pooled}", range(1, 2)
    yield beside_moses(name, "mert", mert("-n", "20"))
    yield ours(f"{name}, two threads", "mert", mert("-n", "20"), threads=2)
    yield ours(f"{name}, `BLEU:1,TER:1`", "mert", mert("-n", "20", suffix="2"))
    yield ours(f"{name}, `BLEU:1,TER:1`, two threads", "mert", mert("-n", "20", suffix="2"), threads=2)
    yield ours(f"`mert --steady`, {inputs.pooled}", "mert", mert("--steady"), seeds=once)
    yield ours(f"`mert --steady`, {inputs.pooled}, `BLEU:1,TER:1`", "mert", mert("--steady", suffix="2"), seeds=once)
    yield ours(f"`pro -w`, {inputs.pooled}", "pro", lambda _: ["-r1", "-w", "out", *inputs.files()], seeds=once)
    kbmira = ["-r1", "-d", inputs.start, "-o", "out", *inputs.files()]
    yield ours(f"`kbmira`, {inputs.pooled}", "kbmira", lambda _: kbmira, seeds=once)
    tune = ["tune", inputs.list, *(f"-r{path}" for path in inputs.references)]
    for tokeniser in ("13a", "none"):
        name, arguments = f"`multimert tune`, {inputs.one}, `tokenize:{tokeniser}`", [*tune, f"-ctokenize:{tokeniser}"]
        yield ours(name, "multimert", lambda _, arguments=arguments: arguments, seeds=once)


def consensus_jobs(inputs):
    """The first sentences' candidates, which repeat where the list has too few."""
    for size in (20, 128):
        path, count = f"samples{size}", 0
        with gzip.open(inputs.folder / "1.gz") as source, open(inputs.folder / path, "wb") as samples:
            for _, rows in islice(groupby((line.split(b" ||| ") for line in source), key=lambda row: row[0]), 1000):
                samples.writelines(islice(cycle(row[1].strip() + b"\n" for row in rows), size))
                count += 1
        name = f"`multimert rerank --mbr CHRF`, {count:,} sentences of {size} candidates"
        arguments = ["rerank", path, "--samples", str(size), "--mbr", "CHRF"]
        peer = [
            "env",
            "RAYON_NUM_THREADS=1",
            sys.executable,
            Path(__file__).with_name("fastchrf_mbr.py"),
            path,
            str(size),
        ]
        yield ours(name, "multimert", lambda _, words=arguments: words, peer_name="fastchrf", peer=peer)
        yield ours(f"{name}, `--aggregate`", "multimert", lambda _, words=arguments: [*words, "--aggregate"])


def combination_jobs(inputs):
    """WMT11's systems: the first 2,000 lines tune, and the next 1,000 are combined."""
    data = inputs.references[0].parent.parent / "wmt-outputs" / "wmt11" / "fr-en"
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


def recording_jobs(inputs):
    """Whole earnings calls; those again as one line of over 100,000 words; and the hardest search there is."""
    archive, random = inputs.references[0].parent.parent / "earnings21.tar.xz", Random(1)
    if not archive.is_file():
        return
    shutil.unpack_archive(archive, inputs.folder)
    calls = sorted((inputs.folder / "earnings21" / "systems").iterdir())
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
            lambda _, words=arguments: words,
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
    data = inputs.references[0].parent.parent / "wmt-outputs" / "wmt11" / "fr-en"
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

    python, script = os.environ.get("BERT_SCORE_PYTHON"), Path(__file__).with_name("bert_score_peer.py")
    peer = {"peer_name": "bert-score", "peer": python and [python, script, ENGLISH, "9", "bert.out", "bert.ref"]}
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
    peer = [BIN / "sacrebleu", *inputs.test_references, "-i", "firsts", "-m", "ter", "--ter-case-sensitive"]
    name = f"`evaluator -s TER`, {len(firsts):,} lines"
    return ours(name, "evaluator", lambda _: arguments, peer_name="sacrebleu", peer=peer)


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
        *combination_jobs(inputs),
        *recording_jobs(inputs),
        evaluation_job(inputs),
        *discourse_jobs(inputs),
        *encoder_jobs(inputs),
        *start_up_jobs(inputs),
        *floor_jobs(inputs),
    ]
