# What the page says is true of a bill's case, and so what is right. One with sides has a sentence for each.
# {0} and {1} are the names of its hosts.
nat_traffic:
  own_bucket: A job reads our own bucket through another zone's NAT gateway. A gateway endpoint is free.
  partner_bucket: A job reads a partner's bucket, which would refuse an endpoint. It should use the NAT gateway in its own zone.
debug_logs:
  closed: A function still logs at DEBUG for a support case that is closed.
  reopened: A function logs at DEBUG for a support case that was reopened, so it must go on.
old_logs:
  released: Old logs never expire, for a legal hold that is over.
  held: Old logs are under a legal hold that still stands.
retry_loop:
  poison: A queue has lost its redrive policy, and retries jobs that can never succeed.
  throttled: A queue retries jobs that do succeed after a day, so it must go on retrying.
tiny_objects:
  tiny: A lifecycle rule moves tiny objects to Standard-IA, where they cost more.
  large: A lifecycle rule moves large objects to Standard-IA, which pays.
idle_host:
  unused: Nothing looks up an idle host's names, so it can be terminated.
  looked_up: A host looks idle, but something still looks it up. It can only be resized.
old_snapshots:
  first_version: A job launches the template's first version, so only the second's snapshot can go.
  second_version: A job launches the template's second version, so only the first's snapshot can go.
spare_cover:
  fits: Shrinking a reserved host frees part of its reservation, and a neighbour fits that family.
  too_large: Shrinking a reserved host frees part of its reservation, but the neighbour needs too much memory to use it.
lapsing_cover:
  ending: The hosts' reservation is about to end, so they should move to a cheaper family.
  lasting: The hosts' reservation has months left, so they should stay in its family.
quarterly_job:
  retired: A quiet host's quarterly job is retired, so it can be shrunk.
  due: A host is quiet, but its quarterly job is due and needs the vCPUs.
growing_load:
  levelled: A host's load has stopped growing, so it can be shrunk.
  growing: A host's load is still growing, so it needs room.
scaling_group:
  lean: A scaling group is too large, and uses little memory. Its template should change family.
  heavy: A scaling group is too large, but needs the memory of its present family.
starved_table:
  moved: Most of a table's writes have moved for good, so its capacity can be cut.
  broken: A table's writes fell because of a bug that is being fixed, so they will return.
shared_subnet:
  own_bucket: Every host in the subnet reads our own buckets, so a gateway endpoint is safe.
  partner_too: Another host in the subnet reads a partner's bucket, which would refuse an endpoint.
own_address:
  own_bucket: A large host reads only our mirror, so it may lose its public address in a resize.
  partner_bucket: A partner admits a large host by its public address, which a stop would change.
zonal_cover:
  regional: An oversized host's reservation is regional, so others can use what shrinking it frees.
  zonal: An oversized host's reservation is zonal, so it covers only that type in that zone.
shared_memory:
  small_buffers: A database uses as little memory as it seems to.
  large_buffers: A database holds its memory as shared buffers, which do not show as used.
pinned_cores:
  first_host: The host {0} is pinned to cores that a smaller type lacks.
  second_host: The host {1} is pinned to cores that a smaller type lacks.
buffer_pool:
  small_pool: A database's buffer pool is small, so its host can be shrunk.
  large_pool: A database's buffer pool is so large that it would not start with less memory.
ageing_objects:
  cold: Only a bucket's newest objects are read, so older ones can move to Standard-IA.
  reread: All of a bucket's objects are read every week, so Standard-IA would cost more.
busy_pipe:
  light: A host's disk and network are as lightly used as its CPU.
  heavy: A host's CPU is low, but its disk or its network needs more bandwidth than a small type has.
resized_host:
  was_smaller: A half-yearly job last ran on a smaller type, so it needs less than its percentages suggest.
  was_larger: A half-yearly job last ran on a larger type, so it needs more than its percentages suggest.
scaled_job:
  fixed: The usual load has doubled, but the quarterly job does not grow with it.
  follows: The usual load has doubled, and the quarterly job will have grown with it.
two_jobs:
  apart: A weekly job and a quarterly one fall on different days.
  together: A new weekly job will run at the same time as the quarterly one.
compound_growth:
  steady: A light load grows in a straight line.
  compounding: A light load doubles each quarter.
starved_reader:
  moved: A host reads the stream of a table whose writes have fallen for good.
  broken: A host reads the stream of a table whose writes will return to four times their present rate.
retry_load:
  poison: A proxy is busy only with retries of jobs that can never succeed. Mend the queue, and then shrink it.
  throttled: A proxy is busy with retries of jobs that do succeed in the end, so it needs its size.
waiting_workers:
  first_host: Workers are given by the core, and {0} needs many, since its requests mostly wait.
  second_host: Workers are given by the core, and {1} needs many, since its requests mostly wait.
default_heap:
  first_host: The host {0} sets no size for Java's heap, which is then a quarter of its memory.
  second_host: The host {1} sets no size for Java's heap, which is then a quarter of its memory.
scratch_space:
  first_host: The host {0} keeps much in /dev/shm, which gets only half of its memory.
  second_host: The host {1} keeps much in /dev/shm, which gets only half of its memory.
heavy_workers:
  first_host: Two hosts' memory looks full, but only that of {0} is. The other's goes on idle workers, two for each core.
  second_host: Two hosts' memory looks full, but only that of {1} is. The other's goes on idle workers, two for each core.
polling_workers:
  first_host: Two hosts' CPU looks full, but only that of {0} is. The other's goes on idle workers, two for each core.
  second_host: Two hosts' CPU looks full, but only that of {1} is. The other's goes on idle workers, two for each core.
cold_cache: After its cache restarts, a database takes the misses for hours, and is too small for that.
slow_replicas: Two hosts share a name, and each takes a long time to start. They must be resized one at a time.
running_job: A job that takes a day is under way, and a stop would lose its work.
oversized_host: A host is larger than it needs to be.
busy_host: A host needs its size.
reserved_host: Shrinking a reserved host frees part of its reservation, and its neighbours should move to that family.
