"""The operations on users, roles and authentication. They are a part of the class `Operations`."""

from dataclasses import replace

from ansible_collections.quorate.etcd.plugins.module_utils._model.accounts import ROOT, UNPROVED
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.core import pki
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.inputs.accounts import password_of

from .authentication import User, certificate_user, lets_in_as_root
from .failure import Failure, need


class AccessOperations:
    def keep_role(self, name, present, permissions):
        raft = self._cluster()
        roles = dict(raft.accounts.roles)
        users = dict(raft.accounts.users)
        if present:
            roles[name] = roles.get(name, ()) if permissions is None else permissions
        elif name in roles:
            need(name != ROOT or not raft.accounts.enabled, "The role root has to stay.")
            del roles[name]
            # etcd takes a deleted role away from its users.
            for user_name, user in users.items():
                users[user_name] = user._replace(roles=tuple(role for role in user.roles if role != name))
        raft.accounts = replace(raft.accounts, users=users, roles=roles)

    def keep_user_with_password(self, user):
        raft = self._cluster()
        users = dict(raft.accounts.users)
        if user.present:
            users[user.name] = self._updated(users.get(user.name), user)
            unknown = set(users[user.name].roles) - {ROOT, *raft.accounts.roles}
            need(not unknown, f"The roles {sorted(unknown)} do not exist.")
        else:
            users.pop(user.name, None)
        after = replace(raft.accounts, users=users)
        need(after.is_root(ROOT) or not after.enabled, "The user root with the role root has to stay.")
        raft.accounts = after

    def set_authentication(self, enabled, **_):
        raft = self._cluster()
        if enabled and not raft.accounts.enabled:
            need(raft.accounts.is_root(ROOT), "Authentication needs the user root with the role root.")
            # The real operation finds this out afterwards, and turns authentication off again.
            need(not self.login.user or raft.accounts.accepts_as_root(self.login), "The login is not accepted as root.")
        if not enabled and raft.accounts.enabled:
            self.judge.turning_authentication_off(raft)
        raft.accounts = replace(raft.accounts, enabled=enabled)

    def reset_password(self, ca, **_):
        host = self.host
        if ca:
            need(pki.read_all(ca)[0].public_key in self.key_store, "The CA's key was not read.")
            need(host.running.get("ETCD_CLIENT_CERT_AUTH") == "true" and ca in host.trusted, "The CA is not trusted.")
        else:
            need(not host.stacked, "No unit runs this etcd.")
            yield from self._restart_without_login()
        raft = host.raft
        need(host in self.simulated.quorum_of(raft), "The member did not take the new password.")
        need(raft.accounts.is_root(self.login.user), "etcd has no such user with the role root.")
        user = raft.accounts.users[self.login.user]._replace(password=self.login.password)
        raft.accounts = replace(raft.accounts, users={**raft.accounts.users, self.login.user: user})
        if not ca:
            yield
            yield from self._restart_without_login()

    def _restart_without_login(self):
        self.stop_member()
        yield
        self.simulated.start(self.host)
        self.simulated.let_time_pass()

    def check_auth_transport(self):
        self._cluster()

    def prove_login(self):
        try:
            self._cluster()
        except Failure as failure:
            self.key_store["refusal"] = f"This run's login does not work there. {failure}"

    def prove_certificate_user(self, files, **_):
        user = certificate_user(self.host, self.host.pems[files.cert_file])
        if not self.host.raft.accounts.may_read_and_write(user, "health"):
            self.key_store["refusal"] = f"The certificate {files.cert_file} is rejected by etcd."

    def settle_authentication(self):
        failed_proof = self.key_store.get("refusal")
        if failed_proof:
            self.set_authentication(False)
            yield
        self.keep_role(UNPROVED, present=False, permissions=None)
        need(not failed_proof, f"Authentication was turned off again. {failed_proof}")

    def keep_schedule_login(self):
        if self.login.user:
            self.host.timer_login = self.login

    def _updated(self, existing, desired):
        user = existing or User()
        password = password_of(desired.name, self.variables.get)
        if password is not None and (existing is None or desired.update_password):
            user = user._replace(password=password)
        if desired.roles is not None:
            user = user._replace(roles=tuple(sorted(desired.roles)))
        return user

    def _log_in(self, member):
        need(lets_in_as_root(member, self.host, self.login), "etcd rejects this run's login.")
