#include "rules/rules.h"

const struct smf_listener smf_listener_proxy_fence = {0};
