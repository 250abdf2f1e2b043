#!/bin/sh
# usage: install.sh [--prefix DIR] [--no-hooks] [TARBALL | CHECKOUT | --git URL]
#
# Installs daybook, and wires its hooks. With no source named, it fetches
# $DAYBOOK_VERSION, or the latest version, from $DAYBOOK_BASE_URL.
#
#   TARBALL       a release from 'make dist', with its .sha256 file beside it
#   CHECKOUT      a folder of daybook's source, to build with cargo
#   --git URL     a repository to clone and build
#   --prefix DIR  where to install; the default is $PREFIX, or ~/.local
#   --no-hooks    leave the agents' settings alone
#   --update      as --no-hooks, and the source defaults to that of the last install
set -eu

say() { printf 'daybook install: %s\n' "$1" >&2; }
die() { say "$1"; exit 2; }
need() { command -v "$1" >/dev/null || die "$1 is needed for this; install it and try again"; }
absolute() { case $1 in /*) printf '%s\n' "$1" ;; *) printf '%s\n' "$PWD/$1" ;; esac; }

# Sets $kind (tarball, checkout, git or url), $source, $prefix, $hooks and $update.
read_flags() {
  kind='' source='' prefix=${PREFIX:-} hooks=1 update=''
  while [ $# -gt 0 ]; do
    case $1 in
      -h | --help) exec sed -n -e '1d' -e '/^#/!q' -e 's/^# \{0,1\}//p' "$0" ;;
      --git=* | --prefix=*) flag=$1; shift; set -- "${flag%%=*}" "${flag#*=}" "$@"; continue ;;
      --git) [ -n "${2:-}" ] || die "--git needs a URL"; name_source git "$2"; shift ;;
      --prefix) [ -n "${2:-}" ] || die "--prefix needs a folder"; prefix=$2; shift ;;
      --no-hooks) hooks='' ;;
      --update) hooks='' update=1 ;;
      -*) die "unknown flag $1; see --help" ;;
      *) if [ -d "$1" ]; then name_source checkout "$1"; else name_source tarball "$1"; fi ;;
    esac
    shift
  done
  prefix=$(absolute "${prefix:-${HOME:?set HOME, or give --prefix}/.local}")
  [ ! -d "$prefix" ] || prefix=$(cd -P "$prefix" && pwd)
}

name_source() {
  [ -z "$kind" ] || die "name only one source"
  kind=$1 source=$2
  if [ -e "$source" ]; then source=$(absolute "$source"); fi
}

default_source() {
  origin=$prefix/libexec/daybook/origin
  if [ -n "${DAYBOOK_BASE_URL:-}" ]; then
    kind=url source=${DAYBOOK_BASE_URL%/}
  elif [ -z "$update" ]; then
    die "name a tarball, a checkout or --git URL, or set DAYBOOK_BASE_URL; see --help"
  elif [ -f "$origin" ]; then
    { read -r kind; IFS='' read -r source; read -r installed_version || true; } <"$origin"
  else
    die "nothing says where this daybook came from; name a tarball, a checkout or --git URL"
  fi
}

download() {
  need curl
  curl --fail --silent --show-error --location --output "$2" --url "$1"
}

# A host with no file called `latest` still has the version that was installed from it.
fetch() {
  version=${DAYBOOK_VERSION:-}
  if [ -z "$version" ] && download "$source/latest" "$work/latest"; then version=$(cat "$work/latest"); fi
  version=${version:-$installed_version}
  [ -n "$version" ] || die "$source does not say which version is the latest; set DAYBOOK_VERSION"
  name=daybook-${version#v}-$(uname -sm | tr 'A-Z ' 'a-z-').tar.gz
  for suffix in '' .sha256; do
    download "$source/$name$suffix" "$work/release.tar.gz$suffix" ||
      die "cannot fetch $source/$name$suffix; check DAYBOOK_BASE_URL and DAYBOOK_VERSION"
  done
  unpack "$work/release.tar.gz"
}

unpack() {
  for file in "$1" "$1.sha256"; do
    [ -f "$file" ] || die "$file is not there; name a tarball that has its .sha256 file beside it"
  done
  expected=$(cut -c 1-64 <"$1.sha256")
  if command -v sha256sum >/dev/null; then actual=$(sha256sum <"$1")
  else need shasum; actual=$(shasum -a 256 <"$1"); fi
  [ "${actual%% *}" = "$expected" ] ||
    die "the tarball does not match its SHA-256 checksum, so nothing was installed; fetch both again"
  tar -C "$work/tree" --strip-components 1 -xzf - <"$1" || die "$1 cannot be unpacked"
}

build() {
  need make
  need "${CARGO:-cargo}"
  [ -f "$1/scripts/daybook" ] || die "$source is not daybook's source; name a tarball, a checkout or --git URL"
  make -s -C "$1" install DESTDIR="$work/tree" PREFIX='' >&2 || die "the build failed, so nothing was installed"
}

clone() {
  need git
  git clone --quiet -- "$source" "$work/source" || die "cannot clone $source"
  build "$work/source"
}

# The new release installs itself, which also shows that it runs on this machine.
install_tree() {
  new=$work/tree/libexec/daybook
  [ "$(uname -s)" != Darwin ] || xattr -dr com.apple.quarantine "$work/tree" 2>/dev/null || true
  "$new/setup" --version >/dev/null ||
    die "this release does not run here; use --git, or set TMPDIR to a folder that allows programs"
  printf '%s\n' "$kind" "$source" "$version" >"$new/origin"
  status=0
  "$new/setup" install -- "$prefix" >"$work/report" || status=$?
  "$new/render" --no-pager <"$work/report"
  [ "$status" -lt 2 ] || exit "$status"
}

mention_path() {
  [ "$(cd -P "$(dirname "$(command -v daybook || echo /)")" && pwd)" != "$(cd -P "$prefix/bin" && pwd)" ] || return 0
  say "$prefix/bin is not on PATH, or another daybook comes before it; add this to your shell's profile:"
  # shellcheck disable=SC2016 # for the profile to expand
  printf '    export PATH="%s/bin:$PATH"\n' "$prefix" >&2
}

# All in a function, so that a download of this script that was cut short does nothing.
main() {
  version='' installed_version=''
  unset DAYBOOK_EXEC_PATH CDPATH
  read_flags "$@"
  [ -n "$kind" ] || default_source
  work=$(mktemp -d "${TMPDIR:-/tmp}/daybook-install.XXXXXX")
  trap 'rm -rf "$work"' EXIT
  trap 'exit 130' HUP INT TERM
  mkdir "$work/tree"
  case $kind in
    tarball) unpack "$source" ;;
    checkout) build "$source" ;;
    git) clone ;;
    url) fetch ;;
    *) die "$origin is damaged; name a tarball, a checkout or --git URL" ;;
  esac
  install_tree
  [ -z "$hooks" ] || "$prefix/bin/daybook" install-hooks --no-pager || status=1
  [ -n "$update" ] || mention_path
  exit "$status"
}

main "$@"
