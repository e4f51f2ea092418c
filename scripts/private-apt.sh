#!/usr/bin/env bash
# For scripts to source. It runs apt on a state of its own, so that packages of
# another release or architecture, or sources, can be downloaded without root and
# without a change to the machine.

# archive_url LABEL SUITE: where this machine gets that archive of Debian's from.
# apt knows labels only after an update, which a fresh image has not had.
archive_url() {
  # shellcheck disable=SC2016  # The fields are apt's, not the shell's.
  local list=(apt-get indextargets --format '$(REPO_URI)')
  {
    "${list[@]}" "Label: $1"
    "${list[@]}" --no-release-info "Release: $2" "Component: main"
  } | sed -n 1p | grep .
}

# start_private_apt FOLDER ARCH TYPE SUITE [security]: TYPE is deb or deb-src.
# With `security`, the suite's security updates count too.
start_private_apt() {
  local folder=$1 arch=$2 suite=$4 url
  local entry="$3 [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]"
  if ! url=$(archive_url Debian bookworm); then
    echo "${0##*/}: apt knows no Debian archive; run apt-get update" >&2
    exit 1
  fi
  mkdir -p "$folder"/{lists/partial,archives/partial,empty}
  touch "$folder/status"
  echo "$entry $url $suite main" >"$folder/sources.list"
  if [[ ${5:-} ]] && url=$(archive_url Debian-Security bookworm-security); then
    echo "$entry $url $suite-security main" >>"$folder/sources.list"
  fi
  private_apt_conf=$folder/apt.conf
  cat >"$private_apt_conf" <<END
Dir::State "$folder"; Dir::State::status "$folder/status"; Dir::Cache "$folder";
Dir::Etc::SourceList "$folder/sources.list"; Dir::Etc::SourceParts "$folder/empty";
#clear APT::Architectures;
APT::Architecture "$arch"; APT::Architectures { "$arch"; };
APT::Install-Recommends "false"; APT::Sandbox::User "$(id -un)";
Acquire::Languages "none"; Acquire::GzipIndexes "false"; Acquire::Retries "3";
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
END
  private_apt apt-get update >&2
}

# private_apt apt-get|apt-cache ARGUMENT...
private_apt() {
  "$1" -qq -c "$private_apt_conf" "${@:2}"
}
