PYTHON ?= python3
BIN := .venv/bin
KERNELS := $(shell find extractor mert -name '*.pyx' -o -name '*.pxd')
STUBS := $(subst /,.,$(basename $(shell find extractor mert -name '*.pyi')))
KERNEL_TESTS := tests/extractor tests/mert/optimize tests/mert/graphs tests/mert/combination/test_decoder.py tests/mert/test_consensus.py
# Slow, and without a kernel of ours.
KERNEL_TESTS += --ignore tests/extractor/metrics/bert -k 'not test_training_gives_a_parser'
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: build demo combine test checked clang lint bytecode bench quality schedule scale wmt11 gale speech encoders models clean

demo: bytecode
	$(BIN)/python examples/demo.py out/demo

build: .venv/developing

combine: .venv/installed
	$(BIN)/python examples/combination/demo.py out/combine

# Each core has a process of tests already, so numpy's own threads would only spin.
test checked clang: export OPENBLAS_NUM_THREADS = 1

test: build bytecode
	$(BIN)/python -m pytest -n auto

# The kernels' tests, on a second build that checks array bounds.
checked: .venv/developing
	MULTIMERT_CHECKED=1 $(BIN)/python setup.py --quiet build --build-base build/checked --build-lib build/checked/lib
	$(BIN)/pytest -n auto -o pythonpath="build/checked/lib ." $(KERNEL_TESTS)

# The same on a build by Clang.
clang: .venv/developing
	CC=clang LDSHARED="clang -shared" $(BIN)/python setup.py --quiet build --build-base build/clang --build-lib build/clang/lib
	$(BIN)/pytest -n auto -o pythonpath="build/clang/lib ." $(KERNEL_TESTS)

lint: .venv/developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@PATH="$(BIN):$$PATH" cython-lint $(KERNELS)
	$(BIN)/mypy
	@$(BIN)/stubtest --ignore-disjoint-bases --mypy-config-file pyproject.toml --allowlist .ci/stubtest-allowlist.txt $(STUBS)

# pip compiles what it installs. A checkout under PYTHONDONTWRITEBYTECODE would be compiled in every process.
bytecode: .venv/installed
	$(BIN)/python -m compileall -q -j0 extractor mert

bench: build bytecode
	$(PIP) bleuscore werx
	$(BIN)/python -m tests.bench --data "$(or $(DATA),../shared/data/wmt11-fr-en)" $(JOBS)

quality: build bytecode
	$(PIP) optuna
	$(BIN)/python -m tests.bench.quality --data "$(or $(DATA),../shared/data)" $(if $(BEAMS),--beams "$(BEAMS)") $(JOBS)

schedule: build
	$(BIN)/python -m tests.bench.schedule --data "$(or $(DATA),../shared/data)"

scale: build bytecode
	$(BIN)/python -m tests.bench.scale

wmt11 gale: .venv/plotting
	$(BIN)/python -m examples.$@.run $(if $(DATA),--data "$(DATA)") $(ARGS)

speech: .venv/installed
	mkdir -p out/speech
	$(BIN)/multimert tune "$(DATA)/dev_other" -r "$(DATA)/dev_other.text" -s WER --add-length --consensus CER -o out/speech/weights.json
	$(BIN)/multimert rerank "$(DATA)/test_other" -w out/speech/weights.json > out/speech/test_other.out
	$(BIN)/multimert score "$(DATA)/test_other/1best_recog/text" out/speech/test_other.out -r "$(DATA)/test_other.text" -s WER,CER

# The pretrained encoders for the tests that skip without them: a small one, and BERTSCORE's two defaults.
encoders: .venv/developing
	for settings in encoder:sentence-transformers/paraphrase-MiniLM-L3-v2 lang:en lang:de; do \
		$(BIN)/multimert score examples/data/test.ref0 -r examples/data/test.ref1 -s BERTSCORE -c $$settings || exit; done

# Trains the shipped metrics. DATA holds wmt12, wmt13 and wmt15, METEOR is Meteor's folder, and WORDNETS has .tab files.
LEARN = $(BIN)/multimert learn "$(DATA)"/wmt1[23]/*-en --credit "Rankings by the judges of WMT12 and WMT13" -o extractor/metrics/learned/models
TOKENISED = $(foreach metric,PER WER CDER SENTBLEU TER,$(metric).case:false,$(metric).tokenize:13a,)
PARTY = $(shell cat examples/discotk/party.txt)
models: .venv/developing
	$(LEARN)/beer.json -s BEER-FEATURES -c "jar:$(METEOR)"
	$(LEARN)/ratatouille.json -s PER,WER,CDER,TER,GTM,SENTBLEU,METEOR,METEOR-WSD,RIBES,BEER \
		-c "$(TOKENISED)jar:$(METEOR),wordnet:$(WORDNETS)"
	$(LEARN)/ratatouille++.json -s BEER-FEATURES,METEOR,CHRF++,CER,UNTRANSLATED -c "jar:$(METEOR)"
	$(LEARN)/ratatouille++dp.json -s BEER-FEATURES,METEOR,CHRF++,CER,UNTRANSLATED,DP-HWC-C,DP-HWC-R -c "jar:$(METEOR)"
	$(LEARN)/ratatouille-bert.en.json -s BERTSCORE,BEER-FEATURES,CHRF++,CER,TER -c jar:none
	$(BIN)/multimert learn "$(DATA)"/wmt15/en-* --credit "Rankings by the judges of WMT15" -s BERTSCORE,CHRF,CER \
		-o extractor/metrics/learned/models/ratatouille-bert.other.json
	$(LEARN)/discotk-light.json -s DISCOTK-LIGHT
	$(LEARN)/discotk-party.json -s $(word 1,$(PARTY)) -c "$(word 2,$(PARTY)),jar:$(METEOR)"

clean:
	rm -rf .venv build dist out *.egg-info
	find extractor mert -name '*.so' -delete

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml setup.py perl/mert-moses.multi.pl $(KERNELS) | $(BIN)/python
	$(PIP) --editable .
	touch $@

# The extras' packages by their names, since `pip install '.[dev]'` would build the kernels again.
EXTRA = $(BIN)/python -c 'import sys, tomllib; extras = tomllib.load(open("pyproject.toml", "rb"))["project"]["optional-dependencies"]; \
	print(*(name for extra in sys.argv[1:] or extras for name in extras[extra] if not name.startswith("multimert")), sep="\n")'

.venv/plotting: .venv/installed
	$(EXTRA) plot | $(PIP) -r /dev/stdin
	touch $@

.venv/developing: .venv/installed
	$(EXTRA) | $(PIP) -r /dev/stdin
	touch $@
