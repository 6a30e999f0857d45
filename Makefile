PREFIX ?= /usr/local
CARGO ?= cargo
SEGUE = $(or $(CARGO_TARGET_DIR),target)/release/segue
NEED = packaging/need.sh

BUILD_PACKAGES = build-essential pkg-config libasound2-dev
TEST_PACKAGES = cppcheck dbus-daemon ffmpeg fish flac groff-base icecast2 lame libasound2-plugins mpc openssl opus-tools \
	pipewire pipewire-pulse playerctl pulseaudio pulseaudio-utils shellcheck tmux vorbis-tools wireplumber yt-dlp zsh
BENCH_PACKAGES = $(TEST_PACKAGES) espeak-ng liquidsoap mpd mpv ncmpcpp singularity-music sox time

.PHONY: build demo test lint soak fuzz bench deb install install-files uninstall try-install man samples screenshot

build:
	@$(NEED) $(BUILD_PACKAGES)
	$(CARGO) build --release --locked

demo: build
	@packaging/demo.sh $(SEGUE)

test: lint
	$(CARGO) test --locked

lint:
	@$(NEED) $(BUILD_PACKAGES) $(TEST_PACKAGES)
	$(CARGO) fmt --check
	rustfmt --check --edition 2024 tests/fuzz/targets/*.rs
	$(CARGO) clippy --locked --all-targets --all-features -- -D warnings
	cppcheck --quiet --error-exitcode=1 --enable=warning,style '-DSND_PCM_PLUGIN_SYMBOL(name)=' tests/segue/support/*.c
	shellcheck packaging/*.sh tests/fuzz/run.sh $(wildcard .ci/run)

soak:
	@$(NEED) $(BUILD_PACKAGES) $(TEST_PACKAGES)
	$(CARGO) test --locked --test segue -- --ignored --nocapture soak

# Each round has new seeds. The tests are built first, so that the caps hold only for them.
FUZZ_ROUNDS ?= 100
FUZZ_SECONDS ?= 180
fuzz:
	@$(NEED) $(BUILD_PACKAGES) $(TEST_PACKAGES)
	command -v cargo-fuzz >/dev/null || $(CARGO) install --locked cargo-fuzz
	tests/fuzz/run.sh $(FUZZ_SECONDS)
	$(CARGO) test --locked --no-run
	ulimit -v 8000000 && FUZZ_ROUNDS=$(FUZZ_ROUNDS) timeout 1h $(CARGO) test --locked mutated

bench:
	@$(NEED) $(BUILD_PACKAGES) $(BENCH_PACKAGES)
	$(CARGO) bench --locked --bench peers

# Under sudo there is often no cargo, so there the binary from an earlier `make` is taken.
install: $(if $(shell command -v $(CARGO)),build)
	@$(MAKE) --no-print-directory install-files

install-files:
	install -Dm755 $(SEGUE) "$(DESTDIR)$(PREFIX)/bin/segue"
	install -Dm644 man/segue.1 "$(DESTDIR)$(PREFIX)/share/man/man1/segue.1"
	$(SEGUE) completions bash | install -Dm644 /dev/stdin "$(DESTDIR)$(PREFIX)/share/bash-completion/completions/segue"
	$(SEGUE) completions zsh | install -Dm644 /dev/stdin "$(DESTDIR)$(PREFIX)/share/zsh/site-functions/_segue"
	$(SEGUE) completions fish | install -Dm644 /dev/stdin "$(DESTDIR)$(PREFIX)/share/fish/vendor_completions.d/segue.fish"
	sed 's|@PREFIX@|$(PREFIX)|' packaging/segue.service \
		| install -Dm644 /dev/stdin "$(DESTDIR)$(PREFIX)/share/systemd/user/segue.service"

uninstall:
	cd "$(DESTDIR)$(PREFIX)" && rm -f bin/segue share/man/man1/segue.1 share/bash-completion/completions/segue \
		share/zsh/site-functions/_segue share/fish/vendor_completions.d/segue.fish share/systemd/user/segue.service

deb: build
	@$(NEED) dpkg-dev lintian
	packaging/deb.sh $(SEGUE) $(dir $(SEGUE))../debian

try-install:
	@$(NEED) $(BUILD_PACKAGES)
	packaging/try-install.sh

man:
	$(CARGO) run --quiet --locked -- manual >man/segue.1.new && mv man/segue.1.new man/segue.1

samples:
	@$(NEED) $(BUILD_PACKAGES) vorbis-tools
	$(CARGO) run --locked --example generate

screenshot: build
	@$(NEED) ffmpeg fonts-dejavu-core xauth xterm xvfb
	packaging/screenshot.sh $(SEGUE) docs/screenshot.png
