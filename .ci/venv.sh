# Sourced from the project's root: makes .venv if need be, installs "$1" into it, and activates it.
# INSTALLER=uv is quicker, but is not the default because uv does not read pip's settings.
install_with_pip() {
  python -m pip install --quiet --disable-pip-version-check --no-compile "$@"
}
install_with_uv() {
  install_with_pip uv && uv pip install --quiet --no-cache --python .venv/bin/python "$@"
}

if [[ ! -x .venv/bin/pip ]]; then
  for python in ${PYTHON:-python3 python3.13 python3.12 python3.11 python} ""; do
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && break
  done
  if [[ -z $python ]]; then
    echo "tftrun needs Python 3.11 or newer; set PYTHON to its path" >&2
    exit 2
  fi
  # A distribution builds its Python with profile-guided optimisation, which pyenv leaves out.
  # numba's compiler is Python, so take the distribution's if it is of the same version.
  version='import ensurepip, sys; print(sys.version_info[:2])'
  systems=$(/usr/bin/python3 -c "$version" 2>/dev/null || echo none)
  if [[ -z ${PYTHON:-} && $systems == "$("$python" -c "$version")" ]]; then
    python=/usr/bin/python3
  fi
  "$python" -m venv .venv
fi
export PATH="$PWD/.venv/bin:$PATH"
stamp=.venv/installed-$(cksum <<<"$1 $PWD $(cat pyproject.toml)" | cut -d' ' -f1)
if [[ ! -f $stamp ]]; then
  echo "Installing into .venv" >&2
  if [[ ${INSTALLER:-pip} == uv ]]; then
    install_with_uv --editable "$1" || install_with_pip --editable "$1"
  else
    install_with_pip --editable "$1"
  fi
  # pip would compile on one core. Like pip, pass over the few library files that do not compile.
  # The libraries' own tests are half of their code, and are never imported.
  python -m compileall -qq -j 0 -x /tests/ .venv/lib || true
  touch "$stamp"
fi
