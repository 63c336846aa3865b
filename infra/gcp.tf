# The bucket, registry, network and roles that cluster/gcp.yaml needs.
#     terraform -chdir=infra init
#     terraform -chdir=infra apply -var project=... -var admin_cidr=203.0.113.7/32
terraform {
  required_providers {
    google = { source = "registry.terraform.io/hashicorp/google", version = "~> 7.33" }
  }
}

variable "project" {
  type = string
}

variable "region" {
  type    = string
  default = "us-central1"
}

variable "admin_cidr" {
  description = "The only addresses that may reach the nodes, and only by SSH."
  type        = string
  validation {
    condition     = can(regex("^[0-9.]+/(1[6-9]|2[0-9]|3[0-2])$", var.admin_cidr))
    error_message = "It must be a range from /16 to /32."
  }
}

provider "google" {
  project = var.project
  region  = var.region
}

resource "google_storage_bucket" "data" {
  name                        = "${var.project}-adsray"
  location                    = var.region
  uniform_bucket_level_access = true
  public_access_prevention    = "enforced"
}

resource "google_artifact_registry_repository" "images" {
  repository_id = "adsray"
  location      = var.region
  format        = "DOCKER"
}

resource "google_compute_network" "nodes" {
  name                    = "adsray"
  auto_create_subnetworks = false
}

resource "google_compute_subnetwork" "nodes" {
  name          = "adsray"
  network       = google_compute_network.nodes.id
  ip_cidr_range = "10.77.0.0/20"
}

resource "google_compute_firewall" "between_nodes" {
  name          = "adsray-between-nodes"
  network       = google_compute_network.nodes.id
  source_ranges = [google_compute_subnetwork.nodes.ip_cidr_range]
  allow {
    protocol = "all"
  }
}

resource "google_compute_firewall" "ssh" {
  name          = "adsray-ssh"
  network       = google_compute_network.nodes.id
  source_ranges = [var.admin_cidr]
  allow {
    protocol = "tcp"
    ports    = ["22"]
  }
}

resource "google_service_account" "node" {
  for_each   = toset(["head", "worker"])
  account_id = "adsray-${each.key}"
}

locals {
  members = { for name, account in google_service_account.node : name => "serviceAccount:${account.email}" }
}

resource "google_storage_bucket_iam_member" "reads" {
  for_each = local.members
  bucket   = google_storage_bucket.data.name
  role     = "roles/storage.objectViewer"
  member   = each.value
}

resource "google_storage_bucket_iam_member" "writes" {
  for_each = local.members
  bucket   = google_storage_bucket.data.name
  role     = "roles/storage.objectUser"
  member   = each.value
  condition {
    title      = "Only below out/"
    expression = "resource.name.startsWith('projects/_/buckets/${google_storage_bucket.data.name}/objects/out/')"
  }
}

resource "google_artifact_registry_repository_iam_member" "pulls" {
  for_each   = local.members
  repository = google_artifact_registry_repository.images.name
  location   = var.region
  role       = "roles/artifactregistry.reader"
  member     = each.value
}

resource "google_project_iam_custom_role" "autoscaler" {
  role_id = "adsrayAutoscaler"
  title   = "adsray autoscaler"
  permissions = [
    "compute.disks.create",
    "compute.images.useReadOnly",
    "compute.instances.create",
    "compute.instances.delete",
    "compute.instances.get",
    "compute.instances.list",
    "compute.instances.setLabels",
    "compute.instances.setServiceAccount",
    "compute.subnetworks.use",
    "compute.subnetworks.useExternalIp",
    "compute.zoneOperations.get",
  ]
}

resource "google_project_iam_member" "head_scales" {
  project = var.project
  role    = google_project_iam_custom_role.autoscaler.name
  member  = local.members["head"]
}

resource "google_service_account_iam_member" "head_starts_workers" {
  service_account_id = google_service_account.node["worker"].name
  role               = "roles/iam.serviceAccountUser"
  member             = local.members["head"]
}

output "bucket" {
  value = google_storage_bucket.data.url
}
