#include "rules/rules.h"

const struct smf_listener smf_listener_race = {0};
