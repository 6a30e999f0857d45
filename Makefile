PREFIX ?= /usr/local
CARGO ?= cargo
TARGET_DIR = $(or $(CARGO_TARGET_DIR),target)
SEGUE = $(TARGET_DIR)/release/segue
ARM_SEGUE = $(TARGET_DIR)/aarch64-unknown-linux-gnu/release/segue
HOST_ARCH := $(shell dpkg --print-architecture 2>/dev/null)
ARCH = $(HOST_ARCH)
# What starts the binary, if it is for another kind of machine.
EMULATOR =
NEED = packaging/need.sh

BUILD_PACKAGES = build-essential pkg-config libasound2-dev
TEST_PACKAGES = cppcheck dbus-daemon ffmpeg fish flac groff-base icecast2 lame libasound2-plugins mpc openssl opus-tools \
	pipewire pipewire-pulse playerctl pulseaudio pulseaudio-utils shellcheck tmux vorbis-tools wireplumber yt-dlp zsh
BENCH_PACKAGES = $(TEST_PACKAGES) espeak-ng liquidsoap mpd mpv ncmpcpp singularity-music sox time

.PHONY: build build-arm64 demo test lint soak fuzz bench deb install install-files uninstall try-install \
	try-arm64 man samples screenshot

build:
	@$(NEED) $(BUILD_PACKAGES)
	$(CARGO) build --release --locked

build-arm64:
	@$(NEED) $(BUILD_PACKAGES) gcc-aarch64-linux-gnu libc6-dev-arm64-cross libasound2-dev:arm64 pkgconf:arm64 qemu-user
	rustup target add aarch64-unknown-linux-gnu
	CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
		PKG_CONFIG_aarch64_unknown_linux_gnu=aarch64-linux-gnu-pkg-config \
		$(CARGO) build --release --locked --target aarch64-unknown-linux-gnu

demo:
	@$(NEED) $(BUILD_PACKAGES)
	$(CARGO) build --profile demo --locked
	@packaging/demo.sh $(TARGET_DIR)/demo/segue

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
	$(EMULATOR) $(SEGUE) completions bash | install -Dm644 /dev/stdin "$(DESTDIR)$(PREFIX)/share/bash-completion/completions/segue"
	$(EMULATOR) $(SEGUE) completions zsh | install -Dm644 /dev/stdin "$(DESTDIR)$(PREFIX)/share/zsh/site-functions/_segue"
	$(EMULATOR) $(SEGUE) completions fish | install -Dm644 /dev/stdin "$(DESTDIR)$(PREFIX)/share/fish/vendor_completions.d/segue.fish"
	sed 's|@PREFIX@|$(PREFIX)|' packaging/segue.service \
		| install -Dm644 /dev/stdin "$(DESTDIR)$(PREFIX)/share/systemd/user/segue.service"

uninstall:
	cd "$(DESTDIR)$(PREFIX)" && rm -f bin/segue share/man/man1/segue.1 share/bash-completion/completions/segue \
		share/zsh/site-functions/_segue share/fish/vendor_completions.d/segue.fish share/systemd/user/segue.service

ifeq ($(ARCH),$(HOST_ARCH))
deb: build
	@$(NEED) dpkg-dev lintian
	packaging/deb.sh $(SEGUE) $(ARCH) $(TARGET_DIR)/debian
else ifeq ($(ARCH),arm64)
deb: build-arm64
	@$(NEED) dpkg-dev lintian
	EMULATOR=qemu-aarch64 packaging/deb.sh $(ARM_SEGUE) $(ARCH) $(TARGET_DIR)/debian
else
deb:
	$(error ARCH may be $(HOST_ARCH) or arm64)
endif

try-arm64: build build-arm64
	@$(NEED) $(TEST_PACKAGES)
	packaging/try-arm64.sh $(SEGUE) $(ARM_SEGUE)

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
