//! A whole `conform` run against a driver that answers at once, beside one bare gRPC round trip.

use std::sync::Arc;

use criterion::{Criterion, criterion_group, criterion_main};
use resizelab::Conformance;
use resizelab_fake_csi::grpc::proto::{ProbeRequest, ProbeResponse};
use resizelab_fake_csi::grpc::{Endpoint, ProstCodec, Server, Standalone};
use resizelab_fake_csi::{Profile, Wire};

fn conform(criterion: &mut Criterion) {
    let folder = tempfile::tempdir().unwrap();
    let endpoint = Endpoint::Unix(folder.path().join("csi.sock"));
    let backend = Arc::new(Standalone::from(Profile::Generic.settings().behaviour()));
    let _running = Server::bind(&endpoint, backend, Wire::default()).unwrap().spawn().unwrap();
    let mut group = criterion.benchmark_group("conform");

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let address = tonic::transport::Endpoint::from_shared(endpoint.to_string()).unwrap();
    let mut client = tonic::client::Grpc::new(runtime.block_on(address.connect()).unwrap());
    let mut probe = async || -> tonic::Response<ProbeResponse> {
        let (request, path) = (tonic::Request::new(ProbeRequest {}), "/csi.v1.Identity/Probe");
        client.ready().await.unwrap();
        client.unary(request, path.parse().unwrap(), ProstCodec::default()).await.unwrap()
    };
    group.bench_function("round trip", |bencher| bencher.iter(|| runtime.block_on(probe())));

    let run = Conformance::new(endpoint.to_string()).mount_dir(folder.path());
    group.sample_size(20);
    group.bench_function("whole run", |bencher| {
        bencher.iter(|| assert!(run.run().unwrap().passed()))
    });
}

criterion_group!(benches, conform);
criterion_main!(benches);
