# What the critter's real window needs for its test: an X desktop, Node 24, and the webview's native library.
# The library wants glibc 2.39, so the critter runs in a Debian 13 root that bubblewrap enters. Sourced by .ci/run.
apt_install xvfb openbox xcompmgr xdotool x11-utils imagemagick debootstrap bubblewrap

export CRITTER_DESKTOP="${XDG_CACHE_HOME:-$HOME/.cache}/switch-agents/desktop"
mkdir -p "$CRITTER_DESKTOP"

node_install 24 "$CRITTER_DESKTOP/node"

# On Node 20 npm skips this optional package, so Node 24 installs a copy beside the root.
if [ ! -d "$CRITTER_DESKTOP/node_modules/@webviewjs/webview" ]; then
  PATH="$CRITTER_DESKTOP/node/bin:$PATH" npm install --silent --ignore-scripts --prefix "$CRITTER_DESKTOP" \
    @webviewjs/webview@0.4.7
fi

if [ ! -e "$CRITTER_DESKTOP/root/.complete" ]; then
  rm -rf "$CRITTER_DESKTOP/root"
  debootstrap --variant=minbase trixie "$CRITTER_DESKTOP/root" >/dev/null
  bwrap --bind "$CRITTER_DESKTOP/root" / --dev /dev --proc /proc \
    --ro-bind /etc/resolv.conf /etc/resolv.conf --ro-bind /etc/hosts /etc/hosts --setenv DEBIAN_FRONTEND noninteractive \
    sh -c 'apt-get update -qq && apt-get install -y -qq -o Dpkg::Options::=--force-unsafe-io --no-install-recommends \
      libwebkit2gtk-4.1-0 libxdo3 fonts-dejavu-core' >/dev/null
  touch "$CRITTER_DESKTOP/root/.complete"
fi
