/* Carries out one thread's tensor copy, whose box has been measured and has no flaw. */
#ifndef SMF_TENSOR_DATA_H
#define SMF_TENSOR_DATA_H

#include "machine/copies/box.h"
#include "machine/copies/transfer.h"

void smf_load_box(struct smf_transfer *transfer, struct smf_tensor_box *box,
                  const struct smf_address *destination, const struct smf_receivers *receivers);
void smf_store_box(struct smf_transfer *transfer, struct smf_tensor_box *box,
                   const struct smf_address *source, uint64_t address);

#endif
