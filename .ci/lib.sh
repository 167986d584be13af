# Helpers for the scripts in this directory. Source it from the root of the repository.

# need_debian PROGRAM PACKAGE: installs the package unless the program is there.
need_debian() {
    command -v "$1" >/dev/null && return
    [ "$(id -u)" = 0 ] && sudo= || sudo=sudo
    $sudo apt-get update -q
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends "$2"
}

# need_conda PROGRAM...: puts each on the PATH, from the conda-forge package of its name if need be.
need_conda() {
    for program; do
        prefix=$PWD/target/tools/$program
        PATH=$PATH:$prefix/bin
        command -v "$program" >/dev/null ||
            micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$program"
    done
}
