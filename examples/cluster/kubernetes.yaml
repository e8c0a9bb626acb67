# A crawl on eight workers. This file has not been run.
#
# Build the Dockerfile beside it, put your registry's name for it in each `image`, set ROOT_URL, and then:
#
#   kubectl create namespace webcrawler && kubectl apply -n webcrawler -f kubernetes.yaml
#
# Dask runs any code that is sent to it, so only the pods of this namespace may connect.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: own-pods-only}
spec:
  podSelector: {}
  ingress:
    - from: [{podSelector: {}}]
---
apiVersion: v1
kind: Service
metadata: {name: scheduler}
spec:
  selector: {app: scheduler}
  ports: [{port: 8786}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: scheduler}
spec:
  selector:
    matchLabels: {app: scheduler}
  template:
    metadata:
      labels: {app: scheduler}
    spec:
      automountServiceAccountToken: false
      containers:
        - name: scheduler
          image: webcrawler
          args: [dask, scheduler, --no-dashboard, --dashboard-address, "127.0.0.1:0"]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker}
spec:
  replicas: 8 # it may change during a crawl
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      automountServiceAccountToken: false
      shareProcessNamespace: true # so that Chromium's orphans are reaped
      containers:
        - name: worker
          image: webcrawler
          args: [dask, worker, "tcp://scheduler:8786", --nthreads, "1", --no-dashboard]
          resources:
            requests: {cpu: "1", memory: 2Gi}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: crawls}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 20Gi}
---
# A coordinator that fails is started again, and resumes from its volume.
apiVersion: batch/v1
kind: Job
metadata: {name: coordinator}
spec:
  template:
    spec:
      automountServiceAccountToken: false
      restartPolicy: OnFailure
      containers:
        - name: coordinator
          image: webcrawler
          args: [webcrawler, crawl, site, -s, "CLUSTER=tcp://scheduler:8786", -s, CLUSTER_TIMEOUT=60]
          env: [{name: ROOT_URL, value: "https://example.com"}]
          resources:
            requests: {cpu: "1", memory: 1Gi}
          volumeMounts: [{name: crawls, mountPath: /data/crawls}]
      volumes:
        - name: crawls
          persistentVolumeClaim: {claimName: crawls}
