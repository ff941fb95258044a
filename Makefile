PYTHON ?= python3
AGENT ?= reference
BIN := .venv/bin
UV := $(BIN)/uv
INSTALLED := .venv/installed
MINISTACK := .venv/ministack/bin/ministack
PROGRAMS := .venv/clients
SDK := clients/javascript/node_modules

.PHONY: run baseline audit bench clients clients-quick sweep test lint validate manifest patches space lock install

run: $(INSTALLED) ## Start a server, play every task through the client, print the scoreboard
	$(BIN)/cloudenv run all --agent $(AGENT) --serve

baseline: $(INSTALLED) ## Score the model that MODEL_NAME, API_BASE_URL and the key select; resumes
	$(BIN)/cloudenv run all generated --agent llm --split test --seeds 3 --trials 2 --concurrency 4 \
		--out "outputs/baseline/$${MODEL_NAME:-default}" $(FLAGS)

test: lint ## Lint, types, import rules and tests
	$(BIN)/python -m pytest -n 2 --dist worksteal

audit: $(INSTALLED) ## Audit the written tasks, the examples, and 100 seeds of each generated family; then search
	$(BIN)/cloudenv audit all examples/*.yaml examples/incidents/*.yaml --plugin examples/checks.py --workers 2
	$(BIN)/cloudenv audit generated --seeds 100 --workers 2
	$(BIN)/cloudenv audit all generated --seed 100 --seeds 2 --search 25 --workers 2

bench: $(INSTALLED) $(MINISTACK) ## Measure speed and memory beside moto and MiniStack, and draw a chart
	$(BIN)/python -m benchmarks --ministack $(MINISTACK) $(FLAGS)

# In an environment of its own, because it pins botocore.
$(MINISTACK): | $(UV)
	$(PYTHON) -m venv .venv/ministack
	.venv/ministack/bin/python -m pip install --quiet --disable-pip-version-check ministack==1.5.33

clients: $(INSTALLED) $(SDK)/installed ## Run Terraform, OpenTofu, the AWS CLI and the JavaScript SDK, with no network
	$(BIN)/python -m clients $(ONLY)

clients-quick: ## Only the small Terraform stack and the JavaScript SDK, as CI does
	$(MAKE) clients ONLY="terraform-small javascript"

$(PROGRAMS)/installed: clients/programs.txt | $(UV)
	@command -v micromamba >/dev/null || { echo "make clients needs micromamba on the PATH, to install Terraform," \
		"OpenTofu, Node.js and the AWS CLI from conda-forge. Install micromamba, and run it again." >&2; exit 1; }
	rm -rf $(PROGRAMS)
	micromamba create --quiet --yes --prefix "$(CURDIR)/$(PROGRAMS)" --override-channels --channel conda-forge --file $<
	touch $@

$(SDK)/installed: clients/javascript/package.json $(PROGRAMS)/installed
	cd clients/javascript && PATH="$(CURDIR)/$(PROGRAMS)/bin:$$PATH" \
		npm install --loglevel=error --no-package-lock --no-audit --no-fund --ignore-scripts
	touch $@

sweep: $(INSTALLED) ## Call every operation of every service with seeded and extreme payloads
	$(BIN)/python scripts/sweep
	CLOUDENV_GRAPH_SEEDS=200 $(BIN)/python -m pytest -n 2 tests/graph/test_discovery.py tests/goals/test_rehearsal.py

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

validate: $(INSTALLED) ## Run OpenEnv's validator on this folder and on a live server
	$(BIN)/python scripts/validate.py

manifest: $(INSTALLED) ## Rewrite openenv.yaml from the code and the task files
	$(BIN)/python scripts/manifest.py

patches: $(INSTALLED) ## Rewrite the list of patches to moto; its diff names each one to look at again
	$(BIN)/python scripts/patches.py

space: ## Stage build/space, the folder for `openenv push`
	rm -rf build/space
	$(PYTHON) scripts/space.py build/space

lock: $(UV) ## Pin every dependency, for Python 3.11 and later on any platform
	$(UV) pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock

install: $(INSTALLED) ## Install into .venv

# uv is several times faster, but only pip reads pip's settings for a mirror or a proxy.
$(INSTALLED): requirements.lock pyproject.toml | $(UV)
	$(UV) pip install --quiet --python $(BIN)/python -r requirements.lock -e . \
		|| $(BIN)/python -m pip install --quiet -r requirements.lock -e .
	touch $@

$(UV):
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "cloudenv needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv
