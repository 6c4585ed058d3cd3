PYTHON ?= python3
BIN := .venv/bin
KERNELS := $(shell find extractor mert -name '*.pyx' -o -name '*.pxd')
STUBS := $(subst /,.,$(basename $(shell find extractor mert -name '*.pyi')))

.PHONY: build demo combine test checked lint bytecode bench quality scale wmt11 gale speech models clean

demo: .venv/installed
	$(BIN)/python examples/demo.py out/demo

build: .venv/installed

combine: .venv/installed
	$(BIN)/python examples/combination/demo.py out/combine

test: .venv/installed
	$(BIN)/python -m pytest -n auto

# The kernels' tests, on a second build that checks array bounds.
checked: .venv/installed
	MULTIMERT_CHECKED=1 $(BIN)/python setup.py --quiet build --build-base build/checked --build-lib build/checked/lib
	$(BIN)/pytest -n auto -o pythonpath="build/checked/lib ." tests/extractor tests/mert/optimize tests/mert/combination/test_decoder.py

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@PATH="$(BIN):$$PATH" cython-lint $(KERNELS)
	$(BIN)/mypy
	@$(BIN)/stubtest --ignore-disjoint-bases --mypy-config-file pyproject.toml --allowlist .ci/stubtest-allowlist.txt $(STUBS)

# pip compiles what it installs. A checkout under PYTHONDONTWRITEBYTECODE would be compiled in every timed run.
bytecode: .venv/installed
	$(BIN)/python -m compileall -q extractor mert

bench: bytecode
	$(BIN)/python -m tests.bench --data "$(or $(DATA),../shared/data/wmt11-fr-en)" $(JOBS)

quality: bytecode
	$(BIN)/python -m pip install --quiet --disable-pip-version-check optuna
	$(BIN)/python -m tests.bench.quality --data "$(or $(DATA),../shared/data)" $(if $(BEAMS),--beams "$(BEAMS)") $(JOBS)

scale: bytecode
	$(BIN)/python -m tests.bench.scale

wmt11 gale: .venv/installed
	$(BIN)/python -m examples.$@.run $(if $(DATA),--data "$(DATA)") $(ARGS)

speech: .venv/installed
	mkdir -p out/speech
	$(BIN)/multimert tune "$(DATA)/dev_other" -r "$(DATA)/dev_other.text" -s WER --add-length --consensus CER -o out/speech/weights.json
	$(BIN)/multimert rerank "$(DATA)/test_other" -w out/speech/weights.json > out/speech/test_other.out
	$(BIN)/multimert score "$(DATA)/test_other/1best_recog/text" out/speech/test_other.out -r "$(DATA)/test_other.text" -s WER,CER

# Trains the shipped metrics. DATA holds the folders wmt12 and wmt13, METEOR is Meteor's folder, and WORDNETS has .tab files.
LEARN = $(BIN)/multimert learn "$(DATA)"/wmt1[23]/*-en --credit "Rankings by the judges of WMT12 and WMT13" -o extractor/metrics/learned/models
TOKENISED = $(foreach metric,PER WER CDER SENTBLEU TER,$(metric).case:false,$(metric).tokenize:13a,)
PARTY = $(shell cat examples/discotk/party.txt)
models: .venv/installed
	$(LEARN)/beer.json -s BEER-FEATURES -c "jar:$(METEOR)"
	$(LEARN)/ratatouille.json -s PER,WER,CDER,TER,GTM,SENTBLEU,METEOR,METEOR-WSD,RIBES,BEER \
		-c "$(TOKENISED)jar:$(METEOR),wordnet:$(WORDNETS)"
	$(LEARN)/ratatouille++.json -s BEER-FEATURES,METEOR,CHRF++,CER,UNTRANSLATED -c "jar:$(METEOR)"
	$(LEARN)/ratatouille++dp.json -s BEER-FEATURES,METEOR,CHRF++,CER,UNTRANSLATED,DP-HWC-C,DP-HWC-R -c "jar:$(METEOR)"
	$(LEARN)/discotk-light.json -s DISCOTK-LIGHT
	$(LEARN)/discotk-party.json -s $(word 1,$(PARTY)) -c "$(word 2,$(PARTY)),jar:$(METEOR)"

clean:
	rm -rf .venv build dist out *.egg-info
	find extractor mert -name '*.so' -delete

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml setup.py perl/mert-moses.multi.pl $(KERNELS) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@
