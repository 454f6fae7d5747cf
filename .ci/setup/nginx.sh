# A real reverse proxy, for the test of an upload over its limit. Sourced by .ci/run.
apt_install nginx
export PATH=$PATH:/usr/sbin
