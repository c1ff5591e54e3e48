#!/bin/sh
# ssh, with each call noted in $CALL_LOG. With pipelining a remote task is one call.
echo "$@" >>"$CALL_LOG"
exec ssh "$@"
