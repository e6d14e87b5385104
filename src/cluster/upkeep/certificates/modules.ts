import type { Module } from '../../../modules/module.js';
import { kubeconfigIssue } from './kubeconfig.js';
import { certificatesDiagnose, certificatesExamine, certificatesPlan } from './plan-modules.js';
import { certificatesRenew, kubeletCertificate, kubeletKey, kubeletSign } from './renew-modules.js';

export const certificatesModules: readonly Module[] = [
  ...[certificatesPlan, certificatesExamine, certificatesDiagnose],
  ...[certificatesRenew, kubeletKey, kubeletSign, kubeletCertificate, kubeconfigIssue],
];
