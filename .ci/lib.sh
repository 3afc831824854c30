# Shared by .ci/run and the suites.

# Installs the Debian packages among the arguments that are missing.
need_packages() {
  local missing=() name sudo=
  for name in "$@"; do
    dpkg-query -W -f='${Status}' "$name" 2>/dev/null | grep -q 'ok installed' || missing+=("$name")
  done
  ((${#missing[@]})) || return 0
  [ "$(id -u)" = 0 ] || sudo=sudo
  # Suites run side by side, and apt does not wait for another's update.
  flock "$PADDOCK_TEST_CACHE/apt.lock" $sudo env DEBIAN_FRONTEND=noninteractive sh -c \
    'apt-get update -qq && apt-get -o DPkg::Lock::Timeout=600 install -y -qq --no-install-recommends "$@"' sh "${missing[@]}"
}

# need_conda NAME PACKAGE… installs from conda-forge into $PADDOCK_TEST_CACHE/NAME.
need_conda() {
  local folder=$PADDOCK_TEST_CACHE/$1 own=$PADDOCK_TEST_CACHE/micromamba
  shift
  [ -e "$folder/complete" ] && return
  if ! command -v micromamba >/dev/null && [ ! -x "$own/bin/micromamba" ]; then
    need_packages curl bzip2
    mkdir -p "$own"
    local platform=linux-64
    [ "$(uname -m)" = x86_64 ] || platform=linux-aarch64
    curl -fsSL "https://micro.mamba.pm/api/micromamba/$platform/latest" | tar xj -C "$own" bin/micromamba
  fi
  PATH=$PATH:$own/bin micromamba create -y -q -p "$folder" -c conda-forge "$@"
  touch "$folder/complete"
}

# Downloads that are worth keeping between runs: peers, engines, models.
export PADDOCK_TEST_CACHE=${PADDOCK_TEST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/paddock-dev}
mkdir -p "$PADDOCK_TEST_CACHE"
