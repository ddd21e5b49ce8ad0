/* Streams and events, whose handles are the driver's. */
#include "cuda/runtime/runtime.h"

CALL(cudaStreamCreate, (struct stream * *stream), cuStreamCreateWithPriority(stream, 0, 0))
CALL(cudaStreamCreateWithFlags, (struct stream * *stream, unsigned flags),
     cuStreamCreateWithPriority(stream, flags, 0))
CALL(cudaStreamCreateWithPriority, (struct stream * *stream, unsigned flags, int priority),
     cuStreamCreateWithPriority(stream, flags, priority))
CALL(cudaStreamDestroy, (struct stream * stream), cuStreamDestroy_v2(stream))
CALL(cudaStreamGetFlags, (struct stream * stream, unsigned *flags), cuStreamGetFlags(stream, flags))
CALL(cudaStreamGetPriority, (struct stream * stream, int *priority),
     cuStreamGetPriority(stream, priority))
CALL(cudaStreamGetId, (struct stream * stream, uint64_t *id), cuStreamGetId(stream, id))
CALL(cudaStreamGetDevice, (struct stream * stream, int *device), cuStreamGetDevice(stream, device))
CALL(cudaStreamGetAttribute,
     (struct stream * stream, enum launch_attribute_id id, union launch_value *value),
     cuStreamGetAttribute(stream, id, value))
CALL(cudaStreamSetAttribute,
     (struct stream * stream, enum launch_attribute_id id, const union launch_value *value),
     cuStreamSetAttribute(stream, id, value))
CALL(cudaStreamQuery, (struct stream * stream), cuStreamQuery(stream))
CALL(cudaStreamSynchronize, (struct stream * stream), cuStreamSynchronize(stream))
CALL(cudaStreamWaitEvent, (struct stream * stream, struct event *event, unsigned flags),
     cuStreamWaitEvent(stream, event, flags))
CALL(cudaStreamAddCallback,
     (struct stream * stream, stream_callback *call, void *data, unsigned flags),
     cuStreamAddCallback(stream, call, data, flags))
CALL(cudaLaunchHostFunc, (struct stream * stream, void (*call)(void *data), void *data),
     cuLaunchHostFunc(stream, call, data))

CALL(cudaEventCreate, (struct event * *event), cuEventCreate(event, 0))
CALL(cudaEventCreateWithFlags, (struct event * *event, unsigned flags), cuEventCreate(event, flags))
CALL(cudaEventDestroy, (struct event * event), cuEventDestroy_v2(event))
CALL(cudaEventRecord, (struct event * event, struct stream *stream),
     cuEventRecordWithFlags(event, stream, 0))
CALL(cudaEventRecordWithFlags, (struct event * event, struct stream *stream, unsigned flags),
     cuEventRecordWithFlags(event, stream, flags))
CALL(cudaEventQuery, (struct event * event), cuEventQuery(event))
CALL(cudaEventSynchronize, (struct event * event), cuEventSynchronize(event))
CALL(cudaEventElapsedTime, (float *milliseconds, struct event *start, struct event *end),
     cuEventElapsedTime_v2(milliseconds, start, end))

#if RUNTIME_MAJOR == 12
CALL(cudaEventElapsedTime_v2, (float *milliseconds, struct event *start, struct event *end),
     cuEventElapsedTime_v2(milliseconds, start, end))
#endif
